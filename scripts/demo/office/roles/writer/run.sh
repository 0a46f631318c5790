set -e
cat >> README.md <<'TEXT'

A third number is a discount, in percent. A total never goes below zero.

    sh total.sh 50 4 10  # 180
    sh total.sh 50 4 150  # 0
TEXT
git commit -qam 'Describe discounts'
echo 'The README has two examples of a discount.'
