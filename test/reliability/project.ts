// A repository whose changes collide, roles that work on it and note all that they make, and an inspection by git alone.
//
// A task's title is "NAME KIND". `list` adds a line to one file, so that two conflict. `step` takes the next number in
// steps/, so that two are green apart and red together. Any other kind touches only files of its own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { sh } from '../runners/scene.js';
import { TestOffice } from '../support/office.js';

const CHECK = `! grep -q '^[<=>]' list && [ -z "$(ls steps | cut -d- -f1 | uniq -d)" ]`;
const VERIFY = `${CHECK} && git rev-parse HEAD >> "$INTRAY_OFFICE/passed"`;
const TITLE = 'set -e; while read -r key name kind; do [ "$key" = title: ] && break; done';

/** Needs $name and $kind. */
export const EDIT = `
step() { touch "steps/$(($(ls steps | cut -d- -f1 | sort -n | tail -1) + 1))-$1"; }
case $kind in
  list) grep -qx $name list || echo $name >> list ;;
  step) ls steps | grep -q -- "-$name$" || step $name ;;
esac`;

/** Each run mends what it finds, and leaves a commit, a new file and an ignored one. Each is noted once it exists. */
const DEV = `${TITLE}
[ ! -e .git/MERGE_HEAD ] || sed -i '/^[<=>]/d' list
${EDIT}
for number in $(ls steps | cut -d- -f1 | uniq -d); do
  for ours in steps/$number-\${name%.*} steps/$number-\${name%.*}.*; do
    [ ! -e $ours ] || { step \${ours#*-}; rm $ours; }
  done
done
note() { echo "\${PWD##*/} $*" >> "$INTRAY_OFFICE/made"; }
own=$name-$$
echo $own > $own.committed; git add -A; git commit -qm $own; note commit $(git rev-parse HEAD)
echo $own > $own.loose; note file $own.loose
echo $own > $own.ignored; note ignored $own.ignored`;

/** Its kind names those of its subtasks, as in `list step`. It hands down one more each time that it is sent back. */
const PM = `${TITLE}
returns=$(grep -c '^## Amendment' "$INTRAY_TASK_FILE") || true
[ $INTRAY_ROUND = 1 ] || exit 0
[ $returns = 0 ] || kind=mend
for part in $kind; do intray delegate dev "$name.$returns$((n += 1)) $part"; done`;

export type RepoSpec = { origin?: boolean; land?: string; merge?: string };

/** The repositories lie inside the office and are named by relative paths, so that a copy of it is whole. */
export function officeWith(repos: Record<string, RepoSpec>, settings: object = {}) {
  const role = (command: string) => ({ runner: 'command', command, backoff: '20ms', attempts: 1000, ...settings });
  const office = new TestOffice({ dev: role(DEV), pm: { ...role(PM), delegates_to: ['dev'] } });
  const entries = Object.entries(repos).map(([name, { origin, ...rest }]) => {
    sh(
      office.root,
      `git init -q --template= -b main ${name}; cd ${name}; git config user.name Test; git config user.email test@example.com
      mkdir steps; touch steps/1-first; echo first > list; echo '*.ignored' > .gitignore; git add .; git commit -qm first`,
    );
    const url = `../${name}.git`;
    if (origin)
      sh(office.path(name), `git clone -q --template= --bare . ${url}; git remote add origin ${url}; git fetch -q`);
    return [name, { path: name, verify: VERIFY, ...rest }];
  });
  office.write('repos.yaml', JSON.stringify({ repos: Object.fromEntries(entries) }));
  return office;
}

/** Where main is kept: on origin, if there is one. */
export const homeOf = (office: TestOffice, repo: string) =>
  office.path(fs.existsSync(office.path(`${repo}.git`)) ? `${repo}.git` : repo);

const linesOf = (text: string) => text.split('\n').filter(Boolean);

/** The commits that intray put on main, each with its request. Throws unless each passed before, and passes afresh. */
export function landings(office: TestOffice, repo: string, latest = Infinity) {
  const home = homeOf(office, repo);
  const log = sh(
    home,
    "git log --first-parent --format='%H %(trailers:key=Intray-Request,valueonly,separator=) %s' main",
  );
  const found = linesOf(log).map((line) => line.split(' '));
  const ours = found.filter(([, request, subject]) => request || !/^(first|hotfix)/.test(subject)).slice(0, latest);
  const commits = ours.map(([commit]) => commit);
  const red = sh(
    home,
    `for commit in ${commits.join(' ')}; do
      fresh=${office.path('fresh')}; rm -rf $fresh; mkdir $fresh; git archive $commit list steps | tar -xC $fresh
      (cd $fresh; ${CHECK}) || echo $commit
    done`,
  );
  assert.equal(red, '', 'A commit on main does not pass.');
  const passed = office.lines('passed');
  assert.deepEqual(
    commits.filter((commit) => !passed.includes(commit)),
    [],
    'A commit on main was never checked.',
  );
  return ours.map(([commit, request]) => ({ commit, request }));
}

/**
 * Throws unless `branch` has every file that a run made, and the owner's branches or main every commit.
 * An ignored file must have been set aside, or else still be in its checkout. Gives the number of commits.
 */
export function assertNothingLost(office: TestOffice, repo: string, branch = 'main') {
  const home = branch === 'main' ? homeOf(office, repo) : office.path(repo);
  const kept = {
    commit: linesOf(sh(office.path(repo), 'git rev-list --all')),
    file: linesOf(sh(home, `git ls-tree --name-only ${branch}`)),
    ignored: linesOf(sh(office.root, 'find work -name "*.ignored"')).map((file) => path.basename(file)),
  };
  const made = office.lines('made').map((line) => line.split(' '));
  const here = made.filter(([name]) => name === repo);
  assert(here.length > 0, 'No run made anything.');
  assert.deepEqual(
    here.filter(([, kind, what]) => !kept[kind].includes(what)),
    [],
    'Work is lost.',
  );
  assert.equal(
    sh(office.path(repo), 'git status --porcelain; find .git -name "*.lock"'),
    '',
    "The owner's checkout is not clean.",
  );
  return here.filter(([, kind]) => kind === 'commit').length;
}
