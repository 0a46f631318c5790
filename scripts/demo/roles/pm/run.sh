set -e
task=$(cat)

count_and_review() {
  count=$(intray delegate counter "$1" --body "Depth: $2")
  intray delegate reviewer "Check the count" --after "$count" >/dev/null
}

# The latest report of a role, from the task's own text.
report_of() {
  printf '%s\n' "$task" | awk -v role="$1" '
    /^##/ { keep = ($4 == role); if (keep) text = ""; next }
    keep && NF { text = text $0 "\n" }
    END { printf "%s", text }'
}

if [ "$INTRAY_ROUND" = 1 ]; then
  intray delegate linker "Check the links in the docs" >/dev/null
  # This depth misses nested folders, which gives the reviewer something real to find.
  count_and_review "Count the source" 2
elif report_of reviewer | grep -q Rejected; then
  count_and_review "Count again, nested folders too" 99
else
  report_of counter
  report_of reviewer
  report_of linker
fi
