// Finds the change that a person means, and brings it up to date.

import { findTask, requestAbove } from '../engine/find.js';
import type { Workplace } from '../engine/workplace.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { slugify } from '../task/name.js';
import { formatRef, parseRef } from '../task/ref.js';
import { recordEarlierRequest } from './earlier/requests.js';
import { findHandwork } from './joining/handwork.js';
import type { Change } from './record.js';
import { closedChanges, fileNameOf, latestChange, openChanges } from './record.js';
import { refreshChanges } from './refresh.js';

/** Takes what names a task, or any part of the id or title of an open change's request, archived or not. */
export async function findChange(workplace: Workplace, typed: string, repo: string | undefined): Promise<Change> {
  const { layout, office } = workplace;
  const unknown = repo && office.repoProblem(repo);
  if (unknown) throw new UsageError(unknown);
  const named = await findTask(workplace, typed).catch(() => undefined);
  if (named) await recordEarlierRequest(workplace, named.task);
  let found = await changesNamed(workplace, typed);
  if (!found.some(({ closed }) => !closed)) {
    await findHandwork(workplace);
    found = await changesNamed(workplace, typed);
  }
  const inRepo = found.filter(({ repos }) => !repo || repos.includes(repo));
  const open = inRepo.filter(({ closed }) => !closed);
  const [change, ...others] = open.length > 0 ? open : inRepo;
  if (!change) throw new Refusal(`${typed} has no change${repo ? ` in ${repo}` : ''}. See: intray changes`);
  if (
    others.some(({ mirror }) => mirror === change.mirror) ||
    others.some(({ requests }) => !requests.some((ref) => change.requests.includes(ref)))
  ) {
    const listed = [change, ...others].slice(0, 10).map(({ request, title }) => `\n  ${request} ${title}`);
    throw new UsageError(`"${typed}" matches ${others.length + 1} changes. Give more of the id:${listed.join('')}`);
  }
  if (others.length > 0)
    throw new UsageError(
      `It has a change in each of ${[change, ...others].map(({ repos }) => repos[0]).join(', ')}. Say which with --repo.`,
    );
  if (!change.closed) await refreshChanges(workplace, {}, [change]);
  return latestChange(layout, change) ?? change;
}

async function changesNamed(workplace: Workplace, typed: string): Promise<Change[]> {
  const folded = (text: string): string => text.trim().normalize('NFKC').toLowerCase();
  const open = openChanges(workplace.layout).filter(({ hasWork }) => hasWork);
  const all = (): Change[] => [
    ...open,
    ...closedChanges(workplace.layout).filter((one) => !open.some((other) => fileNameOf(other) === fileNameOf(one))),
  ];
  const having = (changes: Change[], ref: string): Change[] =>
    changes.filter(
      ({ requests, branch }) => branch === ref || requests.some((one) => one === ref || parseRef(one).id === ref),
    );

  const exact = having(open, typed.trim());
  if (exact.length > 0) return exact;
  const whole = having(all(), typed.trim());
  if (whole.length > 0) return whole;
  const mentions = ({ requests, title }: Change): boolean =>
    [...requests, title, slugify(title)].some((text) => folded(text).includes(folded(typed)));
  const partly = [open, all()].map((changes) => changes.filter(mentions)).find((changes) => changes.length > 0);
  if (partly) return partly;
  // A subtask stands for its request.
  const { task } = await findTask(workplace, typed);
  const own = having(all(), formatRef(task));
  return own.length > 0 ? own : having(all(), formatRef(await requestAbove(workplace, task)));
}
