import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { anyone, operation, toggle } from '../../../ops/base/operation.js';
import type { Cell } from '../../../sys/terminal.js';
import { isOpen, readLane } from '../lane.js';
import { dependantsOf } from '../repos.js';
import { type HandoffSummary, handoffStateCell, summaryOf } from './views.js';

export type HandoffGraph = {
  repos: { name: string; depends_on: string[]; dependants: string[] }[];
  /** Each comes after those that it waits for. */
  handoffs: HandoffSummary[];
};

export const handoffGraph = operation({
  name: 'handoff_graph',
  summary: 'Show which repository feeds which, and which open handoff waits for which',
  input: v.strictObject({ all: toggle('closed handoffs too') }),
  allowed: anyone,
  async run({ workplace }, { all }): Promise<HandoffGraph> {
    const { parties, handoffs } = readLane(workplace);
    return {
      repos: [...workplace.office.repos.keys()].map((name) => ({
        name,
        depends_on: parties.get(name)?.depends_on ?? [],
        dependants: dependantsOf(parties, name).map((party) => party.name),
      })),
      handoffs: [...handoffs.values()].filter((handoff) => all || isOpen(handoff)).map(summaryOf),
    };
  },
});

export const command: Command = commandFor(handoffGraph, {
  examples: ['intray handoff graph', 'intray handoff graph --all --json'],
  print({ repos, handoffs }, page) {
    page.line('Repositories', 'bold');
    page.table(
      repos.map(({ name, dependants }) => [name, dependants.length > 0 ? `→ ${dependants.join(', ')}` : '']),
      '  ',
    );
    if (handoffs.length > 0) page.line().line('Handoffs', 'bold');
    const rows = handoffs.map((handoff): Cell[] => {
      const links = Object.entries({ after: handoff.depends_on, 'superseded by': handoff.superseded_by })
        .filter(([, others]) => others.length > 0)
        .map(([relation, others]) => `${relation} ${others.join(', ')}`);
      return [handoff.id, handoffStateCell(handoff), links.join('; ')];
    });
    page.table(rows, '  ');
  },
});
