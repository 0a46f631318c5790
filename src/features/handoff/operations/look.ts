// The operations that only look: ls, show and graph.
import * as v from 'valibot';
import type { Workplace } from '../../../engine/workplace.js';
import { anyone, described, operation, toggle, words } from '../../../ops/base/operation.js';
import { UsageError } from '../../../sys/errors.js';
import type { Cell } from '../../../sys/terminal.js';
import { fenced } from '../../../task/format/body.js';
import { approvalHashOf, findHandoff, isOpen, isStuck, readGraph } from '../graph.js';
import { DISPOSITIONS } from '../receipt.js';
import { dependantsOf } from '../repos.js';
import { type HandoffSummary, handoffId, handoffStateCell, printHandoffs, summaryOf } from './views.js';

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
    return [...readGraph(workplace).handoffs.values()]
      .filter((handoff) => (state ? handoff.state === state : all || isOpen(handoff)))
      .filter((handoff) => (!to || handoff.to === to) && (!from || handoff.request?.from === from))
      .map(summaryOf);
  },
  cli: {
    examples: ['intray handoff ls', 'intray handoff ls --to paper --all --json'],
    print: printHandoffs,
  },
});

export type HandoffDetail = HandoffSummary & {
  body: string;
  /** For `approve` and `waive`. */
  hash: string;
  /** It is blocked, and may be approved afresh. */
  stuck: boolean;
  apply: string[];
  verify: string[];
  /** All that bears on a decision besides the body and the diff: why it stands so, and the commands that it names. */
  evidence: string;
  diff?: string;
  receipt_file?: string;
};

export const handoffShow = operation({
  name: 'handoff_show',
  summary: 'Show a handoff: the request, where it stands and why, and what its preflight found',
  input: v.strictObject({ id: handoffId }),
  allowed: anyone,
  run: async ({ workplace }, { id }) => detailOf(workplace, id),
  cli: {
    args: ['id'],
    examples: [
      'intray handoff show analysis/library-3f2a9c1-skip-missing-values',
      'intray handoff show 3f2a9c1 --json',
    ],
    print(handoff, page) {
      const { id, title, from, trigger, depends_on, task, remedy, body, evidence, diff, hash } = handoff;
      page.table([[id, handoffStateCell(handoff), [title, 'bold']]]).line(handoff.file, 'dim');
      const facts = {
        from: from && [from, trigger?.kind, trigger?.ref].filter(Boolean).join(' '),
        class: handoff.promoted ? 'mechanical, promoted to substantive' : handoff.class,
        'depends on': depends_on.join(', '),
        task,
        receipt: handoff.receipt_file ?? 'none: not yet looked at',
        hash,
      };
      page.table(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])));
      page.line().line(body).line().line('Where it stands', 'bold').line(evidence);
      if (diff) page.line();
      for (const line of diff?.trimEnd().split('\n') ?? []) {
        page.line(line, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined);
      }
      const next = handoff.state === 'awaiting_approval' ? `intray approve ${id}, or intray reject ${id}` : remedy;
      if (next) page.line().line(`→ ${next}`, 'yellow');
    },
  },
});

export function detailOf(workplace: Workplace, id: string): HandoffDetail {
  const handoff = findHandoff(readGraph(workplace), id);
  const { request, receipt, reason, receiptFile } = handoff;
  const { body = '', apply = [], verify = [] } = request ?? {};
  const named = Object.entries({ apply, verify })
    .filter(([, commands]) => commands.length > 0)
    .map(([key, commands]) => `The request's ${key}:\n\n${fenced(commands.join('\n'), 'sh')}`);
  const promotion = receipt?.promotion && !reason.includes(receipt.promotion) && `Promoted: ${receipt.promotion}`;
  const waiver = receipt?.waived_by && `Waived by ${receipt.waived_by}: ${receipt.check_problem}`;
  const evidence = [reason, waiver, promotion, ...named, receipt?.evidence].filter(Boolean).join('\n\n');
  const receipt_file = receipt && receiptFile;
  return {
    ...summaryOf(handoff),
    body,
    hash: approvalHashOf(handoff),
    stuck: isStuck(handoff),
    apply,
    verify,
    evidence,
    diff: receipt?.diff,
    receipt_file,
  };
}

export type GraphSummary = {
  repos: { name: string; depends_on: string[]; dependants: string[] }[];
  /** Each comes after those that it waits for. */
  handoffs: HandoffSummary[];
};

export const handoffGraph = operation({
  name: 'handoff_graph',
  summary: 'Show which repository feeds which, and which open handoff waits for which',
  input: v.strictObject({ all: toggle('closed handoffs too') }),
  allowed: anyone,
  async run({ workplace }, { all }): Promise<GraphSummary> {
    const { repos, handoffs } = readGraph(workplace);
    return {
      repos: [...workplace.office.repos.keys()].map((name) => ({
        name,
        depends_on: repos.get(name)?.depends_on ?? [],
        dependants: dependantsOf(repos, name),
      })),
      handoffs: [...handoffs.values()].filter((handoff) => all || isOpen(handoff)).map(summaryOf),
    };
  },
  cli: {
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
  },
});
