import { findOffice } from '../../office/find.js';
import { type Brief, handoffBrief } from '../../ops/handoff/brief.js';
import type { Session } from '../../ops/session.js';
import { oneLine, plural, shellQuote } from '../../sys/text.js';
import { type Command, commandFor } from '../command.js';
import type { Page } from '../output.js';

/** Every line is paid for in each of an agent's sessions. */
const MOST_SHOWN = 15;

const examples = ['intray handoff brief analysis', 'intray handoff brief --sending --office ~/office'];
const options = { '--sending': 'only remind of dependants that have not been told of HEAD, for a git hook' };

const whole: Command = commandFor(handoffBrief, { args: ['repo'], options, examples, print: printBrief });
const reminder: Command = commandFor(handoffBrief, {
  examples,
  print: ({ repo, untold }, page, session) => remind(repo, untold, page, session),
});

export const command: Command = {
  ...whole,
  run: (session, values) => (values.sending ? reminder : whole).run(session, values),
};

/** Prints nothing when there is nothing to know. */
function printBrief({ repo, open, dependants }: Brief, page: Page, session: Session): void {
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

function remind(repo: string, dependants: string[], page: Page, session: Session): void {
  if (dependants.length === 0) return;
  page.line(
    `${repo} is used by ${dependants.join(', ')}. On landing any change of behaviour, and when in doubt, tell them: ` +
      `intray handoff send "WHAT CHANGED" --from ${repo} --body "WHY; WHAT TO DO; HOW TO CHECK"${officeOption(session)}`,
  );
}

/** A hook is told where the office is, but whoever types what it prints is not. */
function officeOption({ workplace: { layout } }: Session): string {
  try {
    if (findOffice(undefined) === layout.root) return '';
  } catch {
    // There is none around here.
  }
  return ` --office ${shellQuote(layout.root)}`;
}
