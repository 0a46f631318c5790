#!/bin/sh
# Stands in for the claude-forge plugin: `forge.sh <link or workspace>`. It leaves the files and the branch that
# the plugin does. A test may script the work on issue N in $FORGE_SCENE/plan-N; otherwise it succeeds.
# Under the stand-in for Claude Code, it plays the model too: $FORGE_INSTRUCTIONS is its file, and events go to fd 3.
set -eu
given=$*
echo "$*" >> "$FORGE_SCENE/calls"
state() {
  printf '{"version":2,%s"branch":%s,"currentPhase":"%s","currentPhaseStatus":"%s","error":%s,"timestamps":{"lastUpdated":"%s"}}\n' \
    "${more:-}" "$branch" "$1" "$2" "${3:-null}" "$(date -u +%Y-%m-%dT%H:%M:%SZ)" > "$workspace/state.json.tmp"
  mv "$workspace/state.json.tmp" "$workspace/state.json"
}
begin() {
  [ -z "$resumed" ] || return 0
  git switch -qc "feature/$id-work"
  branch="\"feature/$id-work\""
  state phase-5 in_progress
}
call() {
  printf '{"type":"assistant","session_id":"one","message":{"content":[{"type":"tool_use","name":"%s","input":%s}]}}\n' "$1" "$2" >&3
}
poll() {
  while :; do state "$1" awaiting_human; call pipeline_next_action '{}'; sleep 0.1; done
}
# The plugin asks even under --auto, and the model polls for a person unless it has been given the answer.
checkpoint() {
  [ -n "${FORGE_INSTRUCTIONS:-}" ] || return 0
  state "$1" awaiting_human
  grep -q "$1.*\"$2\"" "$FORGE_INSTRUCTIONS" || poll "$1"
  echo "$1 $2" >> "$FORGE_SCENE/answers"
  state phase-5 in_progress
}
succeed() {
  case $given in *--effort=S) ;; *) checkpoint checkpoint-a proceed; checkpoint checkpoint-b proceed ;; esac
  echo "$id" > "done-$id"
  git add -A && git commit -qm "Fix $id" && git push -qu origin HEAD
  checkpoint post-to-source skip
  state completed completed
}
fail() { state phase-5 failed "{\"phase\":\"phase-5\",\"message\":\"$1\"}"; }
gate() {
  echo $$ > "$FORGE_SCENE/at-$1"
  until [ -e "$FORGE_SCENE/gate-$1" ]; do sleep 0.02; done
}

case $1 in
.specs/*)
  resumed=1 workspace=$1 id=$(echo "$1" | cut -d- -f2)
  branch="\"feature/$id-work\""
  ;;
*)
  resumed= id=${1##*/} branch=null
  workspace=.specs/$(date +%Y%m%d)-$id-work
  mkdir "$workspace"
  printf -- '---\nsource_type: github_issue\nsource_url: %s\n---\n' "$1" > "$workspace/request.md"
  state phase-1 pending
  ;;
esac
if [ -e "$FORGE_SCENE/plan-$id" ]; then . "$FORGE_SCENE/plan-$id"; else begin; succeed; fi

# A model that the stop hook holds back over another workspace does as the hook says.
if [ -n "${FORGE_INSTRUCTIONS:-}" ] && ! told=$(sh "$(dirname "$0")/stop-hook.sh" 2>&1); then
  case $told in *"$workspace/"*) ;; *) rm "${told##*: }" ;; esac
fi
