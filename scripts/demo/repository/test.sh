set -e
[ "$(sh total.sh 50 4)" = 200 ]
