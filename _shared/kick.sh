#!/bin/sh
# Wakes a role: kick.sh ROLE
# A live daemon is woken without starting any other program. With none, intray starts one that drains and exits.
[ $# -eq 1 ] || { echo "usage: kick.sh ROLE" >&2; exit 2; }
case $0 in */*) shared=${0%/*} ;; *) shared=. ;; esac
role=$1

serves() {
  while read -r name; do [ "$name" = "$role" ] && return 0; done <"$1/roles"
  return 1
}

# A desk is copied and moved along with its office, while its daemon goes on with the old path.
works_here() {
  { read -r _ && read -r _ && IFS= read -r home; } <"$1/identity" || return 0
  [ "$home" -ef "$1" ]
}

# A process id alone proves nothing: it must be of this boot, and have started when the desk says.
lives() {
  read -r boot _ pid start <"$1/identity" || return 1
  if [ -d /proc/self ]; then
    read -r this_boot </proc/sys/kernel/random/boot_id && read -r stat <"/proc/$pid/stat" || return 1
    set -- ${stat##*) }
    [ "$boot" = "$this_boot" ] && [ "$1" != Z ] && [ "${20}" = "$start" ]
  else
    set -- $(LC_ALL=C TZ=UTC ps -o stat= -o lstart= -p "$pid")
    [ "${1#Z}" = "$1" ] && [ "$2_$3_$4_$5_$6" = "$start" ]
  fi
}

for desk in "$shared"/.run/desks/*; do
  if { serves "$desk" && works_here "$desk" && lives "$desk" && true >"$shared/.run/kicks/$role"; } 2>/dev/null; then exit 0; fi
done

if { { read -r node && read -r intray; } <"$shared/.run/launcher"; } 2>/dev/null && [ -x "$node" ] && [ -f "$intray" ]; then
  exec "$node" "$intray" kick --office "$shared/.." -- "$role"
fi
PATH=$PATH:$shared/../node_modules/.bin:$shared/../dist/bin
exec intray kick --office "$shared/.." -- "$role"
