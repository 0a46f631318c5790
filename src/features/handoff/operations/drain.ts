import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { operation, people, words } from '../../../ops/base/operation.js';
import { drain } from '../drain.js';
import { handoffsTo, readLane } from '../lane.js';
import { isFinal } from '../receipt.js';
import { callersRepo } from './caller.js';
import { withHeartbeat } from './heartbeat.js';
import { type HandoffSummary, printHandoffs, summaryOf } from './views.js';

export const handoffDrain = operation({
  name: 'handoff_drain',
  summary: "Look at a repository's open handoffs now: preflight the mechanical ones, and hold the rest for approval",
  input: v.strictObject({ repo: v.optional(words('the receiver (default: the repository that you are in)')) }),
  allowed: people,
  otherwise: 'The daemon drains by itself.',
  async run(context, { repo }): Promise<HandoffSummary[]> {
    const { workplace, signal, say } = context;
    const { name } = await callersRepo(context, repo, 'repo');
    const closed = handoffsTo(readLane(workplace), name).filter(({ receipt }) => isFinal(receipt?.disposition));
    const closedBefore = new Set(closed.map(({ address }) => address));
    await withHeartbeat(workplace, () =>
      drain(workplace, name, { signal, onPreflight: ({ address }) => say(`Preflight of ${address}`) }),
    );
    return handoffsTo(readLane(workplace), name)
      .filter(({ address }) => !closedBefore.has(address))
      .map(summaryOf);
  },
});

export const command: Command = commandFor(handoffDrain, {
  args: ['repo'],
  examples: ['intray handoff drain analysis'],
  print: printHandoffs,
});
