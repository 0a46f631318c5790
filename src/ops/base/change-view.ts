// A change as callers see it, and how they name one.
import * as v from 'valibot';
import { leftOutNotes } from '../../changes/joining/summary.js';
import { unmergedBefore } from '../../changes/problems.js';
import type { Change } from '../../changes/record.js';
import { commandsPassedOn, union } from '../../changes/record.js';
import type { ChangeState, Standing } from '../../changes/standing.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Size } from '../../git/diff.js';
import { words } from './operation.js';

export type ChangeView = {
  /** The request's id, or its name where ids are shared. */
  id: string;
  title: string;
  repo: string;
  branch: string;
  base: string;
  state: ChangeState;
  /** Why it is in that state, where the state does not say. */
  reason?: string;
  commit?: string;
  size?: Size;
  /** The commands that passed on `commit`. Absent if it has not been verified. */
  verified?: string[];
  /** The commit on the base that holds it. */
  merged_as?: string;
  /** Set if it landed on origin, so that the owner's own copy of the base is behind. */
  pushed?: boolean;
};

export function viewOf(workplace: Workplace, { change, state, rejection }: Standing): ChangeView {
  const { request: id, title, repos, branch, base, tip: commit, size, closed } = change;
  const before = closed ? undefined : unmergedBefore(workplace, change);
  const reasons: Partial<Record<ChangeState, string>> = {
    blocked: change.obstacle?.cause,
    red: change.failed?.cause,
    working: change.failed?.commit === commit ? change.failed?.cause : undefined,
    rejected:
      rejection && `${rejection.assignee} rejected it in ${rejection.id}: ${rejection.header.outcome_reason ?? ''}`,
    kept: whyKept(change),
    incomplete: `Its subtasks' work is on branches of their own. See: intray show ${id}`,
  };
  const reason = union(
    [],
    reasons[state],
    before && `It stands on ${before.branch}.`,
    !closed && change.unpublished && `Your ${branch} is behind, since ${change.unpublished}.`,
  );
  const verified = commandsPassedOn(change, commit);
  return {
    id,
    title,
    repo: repos.join(', '),
    branch,
    base,
    state,
    reason: reason.join(' ') || undefined,
    commit,
    size,
    verified,
    merged_as: closed?.commit,
    pushed: closed?.wasPushed,
  };
}

function whyKept(change: Change): string {
  if (change.isEarlier)
    return ['It is from before the upgrade, and is checked when you merge it.', ...leftOutNotes(change)].join(' ');
  return change.isNamed ? 'It is on a branch that you named.' : 'Its repository has "land: never".';
}

export const whichChange = {
  id: words("the request's id, or any unambiguous part of it"),
  repo: v.optional(words('which of its repositories, if it has several')),
};
