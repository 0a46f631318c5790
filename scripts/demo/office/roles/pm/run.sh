set -e
task=$(cat)

# The latest report of a role, from the task's own text.
report_of() {
  printf '%s\n' "$task" | awk -v role="$1" '
    /^##/ { keep = ($4 == role); if (keep) text = ""; next }
    keep && NF { text = text $0 "\n" }
    END { printf "%s", text }'
}

if [ "$INTRAY_ROUND" = 1 ]; then
  code=$(intray delegate coder "Code the discount")
  manual=$(intray delegate writer "Describe the discount")
  intray delegate reviewer "Review both" --after "$code" --after "$manual" >/dev/null
elif rejection=$(report_of reviewer | grep Rejected); then
  fix=$(intray delegate coder "Mend the discount" --body "$rejection")
  intray delegate reviewer "Review again" --after "$fix" >/dev/null
else
  echo "Discounts work, and are in the manual. $(report_of reviewer | head -n 1)"
fi
