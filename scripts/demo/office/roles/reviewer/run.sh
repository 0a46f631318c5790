# This checkout has the coder's commits and the writer's, joined.
untrue=$(sed -n 's/^    sh total.sh //p' README.md | while IFS='#' read -r numbers promised; do
  total=$(sh total.sh $numbers)
  [ " $total" = "$promised" ] || echo "The README promises$promised, but the total is $total."
done)
if [ -n "$untrue" ]; then
  intray fail --rejected "$untrue"
else
  echo 'Every example in the README is true.'
fi
