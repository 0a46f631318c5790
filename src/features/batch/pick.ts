// The questions that `batch create` asks on a terminal.
import { isCancel, multiselect, select } from '@clack/prompts';
import { Refusal } from '../../sys/errors.js';
import { oneLine, printable } from '../../sys/text.js';
import type { FoundIssue } from './search.js';

const EFFORTS = [
  { value: '', label: 'Let forge decide' },
  { value: 'S', label: 'S', hint: 'light' },
  { value: 'M', label: 'M', hint: 'standard' },
  { value: 'L', label: 'L', hint: 'full' },
];
const EACH = { value: 'each', label: 'Choose for each issue' };

export async function pick(found: FoundIssue[], asksEffort: boolean): Promise<{ url: string; effort?: string }[]> {
  const options = found.map((issue) => ({ value: issue, label: labelOf(issue) }));
  const chosen = new Set(answered(await multiselect({ message: 'Which issues?', options, initialValues: found })));
  const picked = found.filter((issue) => chosen.has(issue));
  if (!asksEffort) return picked;
  const forAll = answered(await select({ message: 'Effort?', options: [...EFFORTS, EACH] }));
  const tasks = [];
  for (const issue of picked) {
    const effort =
      forAll === EACH.value ? answered(await select({ message: labelOf(issue), options: EFFORTS })) : forAll;
    tasks.push({ url: issue.url, effort });
  }
  return tasks;
}

function labelOf({ url, title }: FoundIssue): string {
  return oneLine(printable(`${url.split('/').at(-1)} ${title}`), 100);
}

function answered<Answer>(answer: Answer): Exclude<Answer, symbol> {
  if (isCancel(answer)) throw new Refusal('Nothing was written.');
  return answer as Exclude<Answer, symbol>;
}
