import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { anyone, described, operation, toggle, words } from '../../../ops/base/operation.js';
import { UsageError } from '../../../sys/errors.js';
import { isOpen, readLane } from '../lane.js';
import { DISPOSITIONS } from '../receipt.js';
import { type HandoffSummary, printHandoffs, summaryOf } from './views.js';

export const handoffLs = operation({
  name: 'handoff_ls',
  summary: 'List the open handoffs, each after those that it waits for',
  input: v.strictObject({
    to: v.optional(words('only those to this repository')),
    from: v.optional(words('only those from this repository')),
    state: v.optional(described(v.picklist([...DISPOSITIONS, 'ready']), 'only those in this state')),
    all: toggle('closed ones too'),
  }),
  allowed: anyone,
  async run({ workplace }, { to, from, state, all }): Promise<HandoffSummary[]> {
    const problem = [to, from].map((name) => name && workplace.office.repoProblem(name)).find(Boolean);
    if (problem) throw new UsageError(problem);
    return [...readLane(workplace).handoffs.values()]
      .filter((handoff) => (state ? handoff.state === state : all || isOpen(handoff)))
      .filter((handoff) => (!to || handoff.to === to) && (!from || handoff.request?.from === from))
      .map(summaryOf);
  },
});

export const command: Command = commandFor(handoffLs, {
  examples: ['intray handoff ls', 'intray handoff ls --to paper --all --json'],
  print: printHandoffs,
});
