// What work in repositories needs, and how much room it takes.

import fs from 'node:fs';
import path from 'node:path';
import { closedChanges, union } from '../../../changes/record.js';
import type { Workplace } from '../../../engine/workplace.js';
import { tryGit } from '../../../git/git.js';
import { refOf } from '../../../git/mirror.js';
import { LIST_REFS, refsIn } from '../../../git/repository.js';
import type { Repo } from '../../../office/repos.js';
import type { Layout } from '../../../queue/layout.js';
import { mirrorsOf } from '../../../run/checkouts/mirrors.js';
import { poolsOf } from '../../../run/checkouts/pool.js';
import { setAsideOf } from '../../../run/checkouts/set-aside.js';
import { SECOND, yieldToEventLoop } from '../../../sys/clock.js';
import { GONE, NOT_ALLOWED, tolerating } from '../../../sys/errors.js';
import { list } from '../../../sys/read.js';
import { plural } from '../../../sys/text.js';
import { formatSize } from '../../../sys/units.js';
import type { Problem } from '../../../task/problem.js';
import { fault, fine, warning } from '../../../task/problem.js';
import { foldersIn } from '../work/pruning.js';

/** The oldest git that each thing works with, oldest first. */
const NEEDS = [
  { minor: 31, finding: fault, lack: 'no task can work in a repository' },
  { minor: 32, finding: warning, lack: 'mirrors are not packed' },
  { minor: 36, finding: warning, lack: 'a power cut may lose the latest commits' },
  { minor: 38, finding: warning, lack: 'a change that you squash yourself is not noticed' },
];

const listedRepos = ({ office }: Workplace): Repo[] => [...(office.reposFile.read().value?.values() ?? [])];

export async function gitVersion(workplace: Workplace): Promise<Problem[]> {
  if (listedRepos(workplace).length === 0) return [];
  const remedy = 'install git 2.38 or newer';
  const [version, major, minor] =
    /(\d+)\.(\d+)\S*/.exec((await tryGit(workplace.layout.root, ['--version'])) ?? '') ?? [];
  if (!version) return [fault('git', 'There is no git that works, and repos.yaml lists a repository', remedy)];
  const unmet = NEEDS.filter((need) => Number(major) * 1000 + Number(minor) < 2000 + need.minor);
  const [worst] = unmet;
  if (!worst) return [fine('git', `git ${version}`)];
  const lacks = worst.finding === fault ? [worst] : unmet;
  return [worst.finding('git', `With git ${version}, ${lacks.map(({ lack }) => lack).join(', and ')}`, remedy)];
}

const INSTALL = new RegExp(
  String.raw`(?:^|[\s;&|(/])(${[
    '(?:npm|pnpm|bun) (?:ci|i|install)',
    String.raw`yarn(?: install|(?= --(?:frozen|immutable)|\s*(?:$|[;&|)])))`,
    '(?:pip3?|poetry|pipenv|pdm|bundle|composer|pod|deno) install',
    '(?:uv|pdm|pipenv|uv pip) sync',
    'go mod download|cargo fetch|mix deps.get|dotnet restore',
  ].join('|')})(?![\w:-])`,
  'm',
);

export function installsInSetup(workplace: Workplace): Problem[] {
  return listedRepos(workplace).flatMap(({ name, setup }) => {
    const found = INSTALL.exec(setup.join('\n'))?.[1];
    const remedy = 'move it to "install:" in repos.yaml, which runs only when the dependencies change';
    return found
      ? warning('repos', `${name} has "${found}" in its setup, so it installs before every run`, remedy)
      : [];
  });
}

export async function workSizes({ layout }: Workplace): Promise<Problem[]> {
  const mirrors = foldersIn(mirrorsOf(layout.root));
  if (mirrors.length === 0) return [];
  const [pools, asides] = [poolsOf(layout.root), setAsideOf(layout.root)];
  const slots = foldersIn(pools)
    .flatMap(foldersIn)
    .filter((slot) => !path.basename(slot).startsWith('.'));
  const line = async (count: number, noun: string, directory: string): Promise<Problem> =>
    fine(
      'work',
      `${plural(count, noun)} in ${path.relative(layout.root, directory)}: ${await describeRoom(directory)}`,
    );
  return [
    await line(slots.length, 'checkout', pools),
    await line(foldersIn(asides).length, 'set-aside folder', asides),
    await line(mirrors.length, 'mirror', mirrorsOf(layout.root)),
    fine('work', `Merged branches that wait to be pruned: ${await countMergedBranches(layout, mirrors)}`),
  ];
}

async function countMergedBranches(layout: Layout, mirrors: string[]): Promise<number> {
  const merged = closedChanges(layout).filter(({ closed }) => closed?.as === 'merged');
  let count = 0;
  for (const directory of mirrors) {
    const refs = refsIn(
      (await tryGit(directory, [...LIST_REFS, 'refs/heads/intray/'], { env: { GIT_DIR: directory } })) ?? '',
    );
    const branches = merged
      .filter(({ mirror }) => mirror === path.basename(directory, '.git'))
      .flatMap(({ branch, branches: more }) => [branch, ...more]);
    count += union(branches).filter((branch) => refs.has(refOf('heads', branch))).length;
  }
  return count;
}

/** A pool may hold millions of files. */
const MEASURE_FOR_MS = SECOND;

async function describeRoom(directory: string): Promise<string> {
  const [pending, deadline] = [[`${directory}/.`], performance.now() + MEASURE_FOR_MS];
  const linked = new Set<number>();
  let bytes = 0;
  for (let seen = 1, file = pending.pop(); file !== undefined; seen++, file = pending.pop()) {
    if (seen % 500 === 0) await yieldToEventLoop();
    if (performance.now() > deadline) return `at least ${formatSize(bytes)}, and too many files to count quickly`;
    const stats = tolerating([...GONE, ...NOT_ALLOWED], () => fs.lstatSync(file));
    if (!stats || linked.has(stats.ino)) continue;
    bytes += stats.blocks * 512;
    if (stats.isDirectory())
      for (const name of tolerating(NOT_ALLOWED, () => list(file)) ?? []) pending.push(`${file}/${name}`);
    else if (stats.nlink > 1) linked.add(stats.ino);
  }
  return formatSize(bytes);
}
