#!/bin/sh
# Stands in for the plugin's Stop hook: the unfinished workspace that was updated last decides whether the model may stop.
last=$(grep -LE '"currentPhaseStatus":"(completed|abandoned)"' "${CLAUDE_PROJECT_DIR:-.}"/.specs/*/state.json 2> /dev/null |
  while read -r file; do echo "$(sed 's/.*"lastUpdated":"\([^"]*\)".*/\1/' "$file") $file"; done | sort | tail -n 1)
file=${last#* }
[ -n "$file" ] && ! grep -q '"currentPhaseStatus":"awaiting_human"' "$file" || exit 0
echo "Go on with it, or else abandon it or delete its state.json: $file" >&2
exit 2
