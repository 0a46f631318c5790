// request -> PM -> 3 workers -> PM -> report, on trivial commands.
import assert from 'node:assert/strict';
import type { Bench } from '../case.js';
import { timeChecked } from '../harness/commands.js';
import { inTurns, median, time } from '../harness/measure.js';
import { run } from '../harness/processes.js';

const WORKERS = ['backend', 'designer', 'frontend'];

const MANAGER = `if [ "$INTRAY_ROUND" = 1 ]
then for role in ${WORKERS.join(' ')}; do intray delegate $role "Your part" || exit; done
else grep -o 'made by [a-z]*' | sort -u | tr '\\n' ';'
fi`;

export default async function organisation(bench: Bench): Promise<void> {
  const office = bench.office({
    pm: { command: MANAGER, delegates_to: WORKERS },
    ...Object.fromEntries(WORKERS.map((name) => [name, 'echo "made by $INTRAY_ROLE"'])),
  });
  await office.up();
  const gathered = WORKERS.map((name) => `made by ${name};`).join('');
  const samples = await inTurns(bench.size(15, 3), {
    request: () =>
      timeChecked(
        () => office.run('add', 'pm', 'Ship it', '--wait'),
        (report) => assert(report.includes(gathered), report),
      ),
    // One for `add`, and one for each `delegate`.
    nodes: () =>
      time(async () => {
        for (let started = 0; started <= WORKERS.length; started++) await run([process.execPath, '-e', '0']);
      }),
  });
  bench.record({
    work: 'request -> PM -> 3 workers -> PM -> report',
    unit: 'ms',
    intray: median(samples.request),
    beside: { name: 'floor, 4 starts of Node', value: median(samples.nodes) },
    target: { under: 500 },
  });
}
