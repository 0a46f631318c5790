// Cost must follow live work: neither a huge archive nor a long backlog may slow things down.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bench } from '../case.js';
import { COMMANDS, everydayCommands, timeChecked } from '../harness/commands.js';
import { lendArchive, lendBacklog, oldId } from '../harness/fixtures.js';
import { count, inTurns, median, sample } from '../harness/measure.js';
import type { BenchOffice } from '../harness/office.js';
import { peakMiB, run } from '../harness/processes.js';
import { now, Stamps } from '../harness/stamps.js';
import { officeFor, queueIn } from '../queues/intray.js';
import { type PickUps, pickUps } from '../queues/pick-up.js';

type Measure = () => Promise<number>;

export default async function scale(bench: Bench): Promise<void> {
  const archived = bench.size(1_000_000, 10_000);
  await bench.part('commands', () => commandsBesideArchive(bench, archived));
  await bench.part('pick-up', () => pickUpBesideArchive(bench, archived));
  await bench.part('backlog', () => urgentBehindBacklog(bench, bench.size(100_000, 2000)));
}

async function commandsBesideArchive(bench: Bench, archived: number): Promise<void> {
  const office = bench.office({ worker: 'true' });
  lendArchive(bench, office, archived);
  const full = await everydayCommands(office, 10);
  const empty = await everydayCommands(bench.office({ worker: 'true' }), 10);
  const times = bench.size(21, 3);
  for (const command of COMMANDS)
    await compare(
      bench,
      `\`${command}\`, ${count(archived)} archived`,
      { times, within: 1.2 },
      full[command],
      empty[command],
    );
  const id = oldId(archived / 2 + 500);
  const showOld = (): Promise<number> =>
    timeChecked(
      () => office.run('show', id),
      (text) => assert(text.includes(id), text),
    );
  bench.record({
    work: `\`show\` of one of ${count(archived)} archived`,
    unit: 'ms',
    intray: median(await sample(times, showOld)),
  });
}

async function pickUpBesideArchive(bench: Bench, archived: number): Promise<void> {
  const open = async (tasks: number): Promise<PickUps> => {
    const stamps = new Stamps(bench);
    const work = { concurrency: 4, command: stamps.timed };
    const office = officeFor(bench, work);
    if (tasks) lendArchive(bench, office, tasks);
    return pickUps(await queueIn(office), stamps);
  };
  const [full, empty] = [await open(archived), await open(0)];
  const work = `added -> command started, ${count(archived)} archived`;
  await compare(bench, work, { times: bench.size(100, 10), within: 1.2 }, full.measure, empty.measure, async () => {
    await full.verify();
    await empty.verify();
  });
}

async function urgentBehindBacklog(bench: Bench, waiting: number): Promise<void> {
  const [full, empty] = [await busyOffice(bench, waiting), await busyOffice(bench, 0)];
  const behind = `behind ${count(waiting)}`;
  await compare(
    bench,
    `urgent task added -> command started, ${behind}`,
    { times: bench.size(100, 10), within: 2 },
    full.next,
    empty.next,
  );
  const beside = (value: number): { name: string; value: number } => ({ name: 'an empty office', value });
  bench.record({
    work: `\`up\` -> urgent command started, ${behind}`,
    unit: 'ms',
    intray: full.startUp,
    beside: beside(empty.startUp),
  });
  bench.record({
    work: `the daemon's peak memory, ${count(waiting)} waiting`,
    unit: 'MiB',
    intray: peakMiB(full.pid),
    beside: beside(peakMiB(empty.pid)),
  });
}

/** Its one slot is always held by a run that waits at a gate, so the backlog stays whole. */
async function busyOffice(bench: Bench, waiting: number): Promise<{ pid: number; startUp: number; next: Measure }> {
  const stamps = new Stamps(bench);
  const office: BenchOffice = bench.office({ worker: `${stamps.timed}; read -r _ <gate` });
  if (waiting) lendBacklog(bench, office, waiting);
  await run(['mkfifo', office.path('gate')]);
  const gate = fs.openSync(office.path('gate'), 'r+');
  bench.defer(() => fs.closeSync(gate));
  const client = await office.open();
  const ids: string[] = [];
  const addUrgent = async (): Promise<void> => {
    ids.push((await client.add({ role: 'worker', title: 'Now', priority: 'urgent' })).id);
  };
  const started = async (): Promise<number> => {
    const time = await stamps.startOfRun(ids.length);
    assert.deepEqual(stamps.ids(), ids, 'The urgent task must be the next to start.');
    return time;
  };
  await addUrgent();
  const launched = now();
  const { pid } = await office.up();
  return {
    pid,
    startUp: (await started()) - launched,
    async next() {
      await sleep(20);
      const began = now();
      await addUrgent();
      fs.writeSync(gate, '\n');
      return (await started()) - began;
    },
  };
}

async function compare(
  bench: Bench,
  work: string,
  { times, within }: { times: number; within: number },
  full: Measure,
  empty: Measure,
  verify?: () => Promise<void>,
): Promise<void> {
  const samples = await inTurns(times, { full, empty });
  await verify?.();
  const beside = { name: 'an empty office', value: median(samples.empty) };
  bench.record({ work, unit: 'ms', intray: median(samples.full), beside, target: { within } });
}
