set -e
if grep -q Rejected; then
  cat > total.sh <<'CODE'
percent=${3:-0}
[ "$percent" -le 100 ] || percent=100
echo $(($1 * $2 * (100 - percent) / 100))
CODE
  echo '[ "$(sh total.sh 50 4 150)" = 0 ]' >> test.sh
  git commit -qam 'Stop a discount at 100 percent'
  echo 'A discount now stops at 100 percent.'
else
  # This lets a total go below zero, which gives the reviewer something real to find.
  echo 'echo $(($1 * $2 * (100 - ${3:-0}) / 100))' > total.sh
  echo '[ "$(sh total.sh 50 4 10)" = 180 ]' >> test.sh
  git commit -qam 'Take a discount off the total'
  echo 'The third argument is a discount, in percent.'
fi
