// Each MCP tool, through a real client, in an office of the usual size and in one ten times as large.
import assert from 'node:assert/strict';
import type { Bench } from '../case.js';
import { timeChecked } from '../harness/commands.js';
import { count, inTurns, median } from '../harness/measure.js';
import { calls } from '../mcp/calls.js';
import { changeCalls } from '../mcp/change-calls.js';
import { handoffCalls } from '../mcp/handoff-calls.js';
import { connect, type Scene, setScene } from '../mcp/scene.js';

export default async function mcp(bench: Bench): Promise<void> {
  const usual = await setScene(bench, bench.size(200, 20));
  const large = await setScene(bench, usual.tasks * 10);
  const compare = (what: string, measure: (scene: Scene, round: number) => Promise<number>): Promise<void> =>
    bench.part(what, async () => {
      const samples = await inTurns(bench.size(7, 1), {
        usual: (round) => measure(usual, round),
        large: (round) => measure(large, round),
      });
      bench.record({
        work: `MCP ${what}, ${count(large.tasks)} tasks`,
        unit: 'ms',
        intray: median(samples.large),
        beside: { name: `${count(usual.tasks)} tasks`, value: median(samples.usual) },
        target: { within: 10 },
      });
    });

  await compare('start and list of tools', ({ office }) =>
    timeChecked(
      () => connect(bench, office),
      ({ tools, close }) => {
        assert(tools.includes('add'));
        return close();
      },
    ),
  );
  const offered = new Set([...usual.person.tools, ...usual.manager.tools]);
  for (const [tool, prepare] of Object.entries({ ...calls, ...handoffCalls, ...changeCalls })) {
    if (!offered.delete(tool)) {
      bench.skip(tool, 'the server does not offer it');
      continue;
    }
    await compare(`\`${tool}\``, async (scene, round) => {
      const { input = {}, by = scene.person, check } = await prepare(scene, round);
      return timeChecked(
        () => by.call(tool, input),
        (reply) => (typeof check === 'string' ? assert(reply.includes(check), reply) : check(reply)),
      );
    });
  }
  if (offered.delete('doctor')) bench.skip('doctor', "it examines the machine's own programs");
  // cases/batch.ts times the queue tools.
  const rest = [...offered].filter((tool) => !tool.startsWith('queue_'));
  if (rest.length > 0) bench.skip(rest.join(', '), 'bench/mcp/calls.ts has no call for these tools');
}
