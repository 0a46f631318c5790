// add, show, ls and status, beside Backlog.md and bare Node.
import fs from 'node:fs';
import type { Bench } from '../case.js';
import { COMMANDS, everydayCommands } from '../harness/commands.js';
import { bareNode } from '../harness/floors.js';
import { count, inTurns, median, sample, time, until } from '../harness/measure.js';
import { backlogCommands } from '../peers/backlog.js';

export default async function cli(bench: Bench): Promise<void> {
  await bench.part('10 tasks', () => compare(bench, 10, 3));
  await bench.part('1,000 tasks', () => compare(bench, 1000, 8));
}

async function compare(bench: Bench, tasks: number, better: number): Promise<void> {
  const office = bench.office({ worker: 'true' });
  const commands = await everydayCommands(office, tasks);
  const ours = await inTurns(bench.size(21, 3), { ...commands, node: () => time(bareNode) });
  const theirs = await bench.part('Backlog.md', async () =>
    inTurns(bench.size(7, 1), await backlogCommands(bench, tasks)),
  );
  for (const command of COMMANDS) {
    const row = { work: `\`${command}\`, ${count(tasks)} tasks`, unit: 'ms', intray: median(ours[command]) };
    bench.record({
      ...row,
      beside: { name: 'Backlog.md', value: theirs && median(theirs[command]) },
      target: { better },
    });
    if (command === 'add' || command === 'show')
      bench.record({ ...row, beside: { name: 'floor, `node -e 0`', value: median(ours.node) }, target: { within: 2 } });
  }
  if (tasks < 1000) return;
  // A file is outlined only once it is two seconds old.
  const saved = office.path('_shared/.run/outlines-inbox.json');
  await until('the outlines to be saved', () => commands.ls().then(() => fs.existsSync(saved)));
  for (const command of ['ls', 'status'] as const) {
    const firstLook = (): Promise<number> => {
      fs.rmSync(saved);
      return commands[command]();
    };
    bench.record({
      work: `\`${command}\`, ${count(tasks)} tasks that it has not seen before`,
      unit: 'ms',
      intray: median(await sample(bench.size(7, 1), firstLook)),
      beside: { name: 'Backlog.md', value: theirs && median(theirs[command]) },
    });
  }
}
