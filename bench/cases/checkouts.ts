// From request to main: what the pool of checkouts saves, and what the commands for changes take.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Bench } from '../case.js';
import { timeChecked } from '../harness/commands.js';
import { count, median, sample, time } from '../harness/measure.js';
import type { BenchOffice } from '../harness/office.js';
import { benchRoot, projectRoot } from '../harness/paths.js';
import { run } from '../harness/processes.js';
import { ADD_A_FILE, makeRepository, numberedFiles } from '../harness/repository.js';

export default async function checkouts(bench: Bench): Promise<void> {
  const tracked = (await run(['git', 'ls-files', '-z'], { cwd: projectRoot })).split('\0').filter(Boolean);
  const project = { name: 'this project', files: tracked, options: '' };
  const quickest = {
    name: 'its dependencies alone',
    files: ['package.json', 'package-lock.json', '.gitignore'],
    options: '--ignore-scripts --prefer-offline --no-audit --no-fund',
  };
  for (const subject of [project, quickest]) await bench.part(subject.name, () => request(bench, subject));
  if (bench.targetsOnly) return;
  await bench.part('commands', commands);
}

const PM = `set -e; case $INTRAY_ROUND in 1) review=Reject;; 2) review=Accept;; *) exit;; esac
work=$(intray delegate worker Work); intray delegate reviewer $review --after "$work"`;
const REVIEWER = `! grep -q '^title: Reject' "$INTRAY_TASK_FILE" || intray fail --rejected 'Once more'`;
/** Work, review, rework, review and the merge. The PM's three runs are counted against intray alone. */
const RUNS_THAT_INSTALL = 5;

/** `options` are for `npm ci`. */
type Subject = { name: string; files: string[]; options: string };

async function request(bench: Bench, { name, files, options }: Subject): Promise<void> {
  const contents = files.map((file): [string, Buffer] => [file, fs.readFileSync(path.join(projectRoot, file))]);
  const repo = await makeRepository(bench, contents);
  const office = bench.office({
    pm: { command: PM, delegates_to: ['worker', 'reviewer'] },
    worker: `[ ! -e package.json ] || { ${ADD_A_FILE}; }`,
    reviewer: REVIEWER,
  });
  const install = `node ${JSON.stringify(path.join(benchRoot, 'programs/install.mjs'))} ${JSON.stringify(office.path('installs'))} ${options}`;
  const installs = (): number => fs.readFileSync(office.path('installs'), 'utf8').split('\n').length - 1;
  // The check takes no time, but fails where nothing is installed.
  office.write(
    'repos.yaml',
    JSON.stringify({ repos: { app: { path: repo.path, install, verify: 'test -d node_modules/vitest' } } }),
  );
  const env = { BENCH_CALLER_ENV: process.env.BENCH_CALLER_ENV ?? '{}' };
  await office.start(['up'], { env }).prints(/Up in/);
  const client = await office.open();
  const ask = async (inRepo: boolean): Promise<void> => {
    const { id } = await client.add({ role: 'pm', title: 'Build it', repo: inRepo ? 'app' : undefined });
    assert.equal((await client.wait({ id })).outcome, 'succeeded');
    if (inRepo) assert.equal((await client.merge({ id, wait: true })).state, 'merged');
  };

  const cold = await time(() => ask(true));
  const coldInstalls = installs();
  const times = bench.size(3, 1);
  const warm = median(await sample(times, () => time(() => ask(true)), 0));
  assert.equal(installs(), coldInstalls, 'A warm pool must make no install.');
  const bare = median(await sample(times, () => time(() => ask(false)), 0));
  assert.equal((await repo.sh('ls *.txt')).trim().split('\n').length, 2 * (times + 1));
  assert.equal(
    (await client.events({ limit: 10_000 })).filter(({ type }) => type === 'rejected').length,
    2 * times + 1,
  );

  const trees = bench.scratch();
  const script = (round: number): string =>
    `git worktree add -qb hand-${round} "$0/${round}"; cd "$0/${round}"; ${install}`;
  const value = await time(() =>
    sample(RUNS_THAT_INSTALL, (round) => run(['/bin/sh', '-ec', script(round), trees], { cwd: repo.path, env }), 0),
  );
  const beside = { name: `${RUNS_THAT_INSTALL} worktrees and installs`, value };
  const work = `work, review, rework, review and merge, on ${name}`;
  bench.record({ work: `${work}, warm pool: no install`, unit: 'ms', intray: warm, beside, target: { better: 20 } });
  bench.record({ work: `${work}, cold pool: ${coldInstalls} installs`, unit: 'ms', intray: cold, beside });
  bench.record({
    work: `${work}, warm pool`,
    unit: 'ms',
    intray: warm,
    beside: { name: 'floor, the same runs in no repository', value: bare },
  });
}

type Times = Record<string, number>;

async function commands(bench: Bench): Promise<void> {
  const [files, changes] = [bench.size(50_000, 2000), bench.size(200, 10)];
  const compare = (what: string, times: Times, name: string, usual: Times): void => {
    for (const [command, intray] of Object.entries(times))
      bench.record({ work: `\`${command}\`, ${what}`, unit: 'ms', intray, beside: { name, value: usual[command] } });
  };
  const [small, large] = [await officeOn(bench, 10), await officeOn(bench, files)];
  const usual = await timeCommands(bench, small);
  compare(`a repository of ${count(files)} files`, await timeCommands(bench, large), '10 files', usual);
  await finish(small, changes);
  compare(
    `${changes} open changes`,
    medians(await sample(bench.size(5, 1), () => timeListings(small, changes))),
    'one',
    usual,
  );
}

async function officeOn(bench: Bench, files: number): Promise<BenchOffice> {
  const repo = await makeRepository(bench, numberedFiles(files));
  const office = bench.office({ worker: { command: ADD_A_FILE, concurrency: 2 } });
  office.write('repos.yaml', JSON.stringify({ repos: { app: { path: repo.path, verify: 'test -f 0/0.txt' } } }));
  return office;
}

/** Gives the last one's id. */
async function finish(office: BenchOffice, requests: number): Promise<string> {
  const client = await office.open();
  const added = await sample(requests, () => client.add({ role: 'worker', title: 'Add a file', repo: 'app' }), 0);
  await office.run('up', '--drain');
  return added.at(-1)?.id ?? '';
}

async function timeCommands(bench: Bench, office: BenchOffice): Promise<Times> {
  const round = async (): Promise<Times> => {
    const id = await finish(office, 1);
    return {
      ...(await timeListings(office, 1)),
      diff: await timeChecked(
        () => office.run('diff', id),
        (text) => assert.match(text, /^\+work$/m),
      ),
      merge: await timeChecked(
        () => office.run('merge', id),
        (text) => assert.match(text, /^Merged/m),
      ),
    };
  };
  return medians(await sample(bench.size(3, 1), round));
}

async function timeListings(office: BenchOffice, open: number): Promise<Times> {
  return {
    status: await timeChecked(
      () => office.run('status'),
      (text) => assert.match(text, /intray merge/),
    ),
    changes: await timeChecked(
      () => office.run('changes'),
      (text) => assert.equal(text.match(/\bready\b/g)?.length, open),
    ),
  };
}

function medians(rounds: Times[]): Times {
  return Object.fromEntries(
    Object.keys(rounds[0] ?? {}).map((name) => [name, median(rounds.map((times) => times[name] ?? 0))]),
  );
}
