import * as v from 'valibot';
import { commitOf } from '../../../git/git.js';
import { findOffice } from '../../../office/paths.js';
import { anyone, type Caller, operation, words } from '../../../ops/base/operation.js';
import { exists } from '../../../sys/read.js';
import type { Page } from '../../../sys/terminal.js';
import { oneLine, plural, shellQuote } from '../../../sys/text.js';
import { handoffsTo, isOpen, readGraph } from '../graph.js';
import { callersRepo, callersView } from '../origin.js';
import { dependantsOf } from '../repos.js';
import { workingCopyOf } from '../task.js';
import { type HandoffSummary, summaryOf } from './views.js';

export type RepoBrief = {
  repo: string;
  open: (HandoffSummary & { working_copy?: string })[];
  dependants: string[];
  /** Those of them that have had no request about the repository's HEAD. */
  untold: string[];
};

export const handoffBrief = operation({
  name: 'handoff_brief',
  summary: "Say what is open for a repository and who depends on it, for an agent's start-up. It changes nothing",
  input: v.strictObject({ repo: v.optional(words('the repository (default: the one that you are in)')) }),
  allowed: anyone,
  async run(context, input): Promise<RepoBrief> {
    const repo = await callersRepo(context, input.repo, 'repo');
    const graph = readGraph(context.workplace);
    const dependants = dependantsOf(graph.repos, repo.name);
    const view = dependants.length > 0 ? await callersView(context, repo, 'HEAD') : undefined;
    const head = view && (view.own?.commit ?? (await commitOf(view.checkout, 'HEAD')));
    const isTold = (to: string): boolean =>
      handoffsTo(graph, to).some(({ request }) => {
        const commit = request?.commit ?? request?.trigger?.ref;
        return request?.from === repo.name && commit !== undefined && head?.startsWith(commit);
      });
    const open = handoffsTo(graph, repo.name)
      .filter(isOpen)
      .map((handoff) => {
        const copy = workingCopyOf(repo, handoff);
        return { ...summaryOf(handoff), working_copy: copy && exists(copy) ? copy : undefined };
      });
    return { repo: repo.name, open, dependants, untold: dependants.filter((name) => !isTold(name)) };
  },
  cli: {
    args: ['repo'],
    options: { '--sending': 'only remind of dependants that have not been told of HEAD, for a git hook' },
    examples: ['intray handoff brief analysis', 'intray handoff brief --sending --office ~/office'],
    print: (brief, page, session, { sending }) =>
      sending ? remind(brief.repo, brief.untold, page, session) : printBrief(brief, page, session),
  },
});

/** Every line is paid for in each of an agent's sessions. */
const MOST_SHOWN = 15;

/** Prints nothing when there is nothing to know. */
function printBrief({ repo, open, dependants }: RepoBrief, page: Page, session: Caller): void {
  const office = officeOption(session);
  if (open.length > 0) page.line(`${repo} has ${plural(open.length, 'open handoff')}:`);
  const approvedFirst = open.toSorted((a, b) => Number(b.state === 'in_progress') - Number(a.state === 'in_progress'));
  for (const { id, state, title, reason, working_copy } of approvedFirst.slice(0, MOST_SHOWN)) {
    page.line(`- ${id} [${state}] "${oneLine(title, 80)}". ${oneLine(reason, 300)}`);
    if (working_copy) page.line(`  Working copy: ${working_copy}`);
  }
  if (open.length > MOST_SHOWN)
    page.line(`- and ${open.length - MOST_SHOWN} more: intray handoff ls --to ${repo}${office}`);
  if (open.length > 0) {
    page.line(`Read one with: intray handoff show${office} ADDRESS. Work on one only once a person has approved it.`);
  }
  remind(repo, dependants, page, session);
}

function remind(repo: string, dependants: string[], page: Page, session: Caller): void {
  if (dependants.length === 0) return;
  page.line(
    `${repo} is used by ${dependants.join(', ')}. On landing any change of behaviour, and when in doubt, tell them: ` +
      `intray handoff send "WHAT CHANGED" --from ${repo} --body "WHY; WHAT TO DO; HOW TO CHECK"${officeOption(session)}`,
  );
}

/** A hook is told where the office is, but whoever types what it prints is not. */
function officeOption(session: Caller): string {
  if (session.actor.kind === 'run') return '';
  const { layout } = session.workplace;
  try {
    if (findOffice(undefined) === layout.root) return '';
  } catch {
    // There is none around here.
  }
  return ` --office ${shellQuote(layout.root)}`;
}
