// Trees of tasks go through daemons that are killed, stopped and taken for dead at random.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openOffice } from '../../src/main/library.js';
import { intrayBin, type Started, start, TestOffice } from '../support/office.js';
import { declareDead, drainHere, figures, isTorture, leftovers, seed, tasksIn } from './inspect.js';
import { traceProcesses } from './processes.js';

const SIZE = isTorture ? { trees: 400, daemons: 8, signals: 500 } : { trees: 6, daemons: 4, signals: 16 };
const TASKS_A_TREE = 25;
const TREES_AT_ONCE = 8;
const PATIENTLY = { timeout: 30_000, interval: 100 };

/** One run in ten leaves a process behind, in a session of its own. */
const WORKER = `
while read -r key title; do [ "$key" = title: ] && break; done
case $$ in *0) setsid sleep 600 >/dev/null 2>&1 & sleep 0.05 ;; esac
echo "<<$title $$>>"`;

type Sample = { megabytes: number; descriptors: number };

test.runIf(process.platform === 'linux')('no task is lost or finished twice, and no process is left over', async () => {
  const settings = { concurrency: 2, attempts: 1000 };
  const office = new TestOffice({
    worker: { script: WORKER, ...settings },
    pm: { delegates_to: ['pm', 'worker'], ...settings },
  });
  const env = { INTRAY_OFFICE: office.root };
  const { node, processes } = traceProcesses(office.root);
  const isManager = (index: number) => index % 3 === 1;
  const launch = (index: number) => {
    const program = isManager(index) ? [`${import.meta.dirname}/manager.mjs`] : [intrayBin, 'up', 'worker'];
    return start([...node, ...program], { env, cwd: office.root });
  };
  const daemons = Array.from({ length: SIZE.daemons }, (_, index) => launch(index));
  const blow = fc.record({ at: fc.nat(SIZE.daemons - 1), kind: fc.nat(7), ms: fc.integer({ min: 20, max: 1500 }) });
  const blows = fc.sample(fc.noBias(blow), { seed, numRuns: SIZE.signals });
  const dealt = { killed: 0, stopped: 0, 'stopped and declared dead': 0 };
  const pauses: Promise<unknown>[] = [];
  const samples: Sample[][] = [[], []];
  const client = openOffice(office.root);
  const reported: string[] = [];
  const began = Date.now();

  for (let added = 0, movedAt = Date.now(); reported.length < SIZE.trees; await sleep(100)) {
    const struck = SIZE.signals - blows.length;
    // Work and signals keep step, so that every signal meets a busy office.
    const isBehind = struck < ((added - TREES_AT_ONCE / 2) / SIZE.trees) * SIZE.signals;
    if (!isBehind && added < Math.min(SIZE.trees, reported.length + TREES_AT_ONCE))
      await client.add({ role: 'pm', title: `t${added++}` });
    if (struck < (added / SIZE.trees) * SIZE.signals) {
      const { at, kind, ms } = blows.shift();
      const { child, pid } = daemons[at];
      expect(child.exitCode, daemons[at].output().slice(-2000)).toBeNull();
      // The first two are never killed, so that a leak has time to show.
      if (at >= samples.length && kind < 5) {
        child.kill('SIGKILL');
        daemons[at] = launch(at);
        dealt.killed++;
      } else {
        child.kill('SIGSTOP');
        if (kind === 7) declareDead(office.root, pid);
        pauses.push(sleep(ms).then(() => child.kill('SIGCONT')));
        dealt[kind === 7 ? 'stopped and declared dead' : 'stopped']++;
      }
    }
    for (const { title } of (await client.report()).requests) {
      reported.push(title);
      movedAt = Date.now();
      for (const [index, series] of samples.entries()) series.push(sampleOf(daemons[index]));
    }
    if (Date.now() - movedAt > 100_000)
      expect.fail(`Stalled:\n${await office.run('status')}\n${await office.run('ls')}`);
  }
  await Promise.all(pauses);
  // Before the last kills, since recovery would clear up after a daemon that had leaked.
  // What a run asks for after its daemon was taken for dead is swept only on a tick, 30 s apart, in an office at rest.
  await expect.poll(() => leftovers(office.root), { ...PATIENTLY, timeout: 45_000 }).toEqual([]);
  // At rest, a command daemon keeps one spare shell: eight small processes.
  const atRest = daemons.reduce((sum, _, index) => sum + (isManager(index) ? 1 : 9), 0);
  await expect
    .poll(() => processes().length, { ...PATIENTLY, message: 'Idle daemons hoard processes' })
    .toBeLessThanOrEqual(atRest);
  expect(processes().length, 'The shells cannot be seen').toBeGreaterThan(SIZE.daemons);
  for (const { child } of daemons) child.kill('SIGKILL');
  await Promise.all(daemons.map(({ ended }) => ended));
  await drainHere(office.root);
  client.close();

  const tasks = tasksIn(office.root);
  const titles = Array.from({ length: SIZE.trees }, (_, tree) => `t${tree}`);
  const partsOf = (title: string, count: number) => Array.from({ length: count }, (_, part) => `${title}.${part}`);
  const parts = titles.flatMap((title) => partsOf(title, 3));
  expect(reported.sort()).toEqual(titles.toSorted());
  expect(tasks.map(({ keys }) => keys.title).sort()).toEqual(
    [...titles, ...parts, ...parts.flatMap((part) => partsOf(part, 7))].sort(),
  );
  const unsound = tasks.filter(
    ({ state, keys, text }) =>
      state !== 'archive' || keys.outcome !== 'succeeded' || text.split(`<<${keys.title} `).length !== 2,
  );
  expect(unsound).toEqual([]);
  const events = await client.events({ limit: 1_000_000 });
  const successes = events.filter(({ type }) => type === 'succeeded').map(({ task }) => task);
  expect(successes.length).toBeGreaterThan(0);
  expect(successes.length).toBe(new Set(successes).size);
  expect(leftovers(office.root)).toEqual([]);
  await expect.poll(processes, { ...PATIENTLY, message: 'Processes outlive their daemon' }).toEqual([]);
  expect(blows.length).toBeLessThan(isTorture ? 1 : SIZE.signals / 2);

  const reruns = events.filter(({ type }) => type === 'interrupted').length;
  figures(
    `soak: ${SIZE.trees * TASKS_A_TREE} tasks, ${SIZE.daemons} daemons, ${JSON.stringify(dealt)}, ${reruns} runs interrupted, ${Math.round((Date.now() - began) / 1000)} s`,
  );
  // The few signals of the quick form can all miss a run.
  if (isTorture) expect.soft(reruns, 'No run was interrupted').toBeGreaterThan(0);
  for (const [index, series] of isTorture ? samples.entries() : []) {
    const [megabytes, descriptors] = [quarters(series, 'megabytes'), quarters(series, 'descriptors')];
    figures(
      `soak, ${index ? 'manager' : 'worker'}'s daemon by quarter: ${megabytes.join(', ')} MB; ${descriptors.join(', ')} descriptors`,
    );
    expect.soft(megabytes[3]).toBeLessThan(megabytes[1] * 1.2);
    // Pipes are made 32 at a time, so the count swings.
    expect.soft(descriptors[3]).toBeLessThan(descriptors[1] + 32);
  }
});

function sampleOf({ pid }: Started): Sample {
  const kilobytes = Number(/VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  return { megabytes: Math.round(kilobytes / 1024), descriptors: fs.readdirSync(`/proc/${pid}/fd`).length };
}

/** The median of each quarter. */
function quarters(series: Sample[], key: keyof Sample) {
  const length = series.length / 4;
  return [0, 1, 2, 3].map(
    (quarter) =>
      series
        .slice(quarter * length, (quarter + 1) * length)
        .map((sample) => sample[key])
        .sort((a, b) => a - b)[length >> 1],
  );
}
