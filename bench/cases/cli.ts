// add, show, ls and status, beside Backlog.md.
import type { Bench } from '../case.js';
import { COMMANDS, everydayCommands } from '../harness/commands.js';
import { count, inTurns, median } from '../harness/measure.js';
import { backlogCommands } from '../peers/backlog.js';

export default async function cli(bench: Bench): Promise<void> {
  await bench.part('10 tasks', () => compare(bench, 10));
  await bench.part('1,000 tasks', () => compare(bench, 1000));
}

async function compare(bench: Bench, tasks: number): Promise<void> {
  const commands = await everydayCommands(bench.office({ worker: 'true' }), tasks);
  const ours = await inTurns(bench.size(21, 3), commands);
  const theirs = await bench.part('Backlog.md', async () =>
    inTurns(bench.size(7, 1), await backlogCommands(bench, tasks)),
  );
  for (const command of COMMANDS) {
    bench.record({
      work: `\`${command}\`, ${count(tasks)} tasks`,
      unit: 'ms',
      intray: median(ours[command]),
      beside: { name: 'Backlog.md', value: theirs && median(theirs[command]) },
      target: { better: 4 },
    });
  }
}
