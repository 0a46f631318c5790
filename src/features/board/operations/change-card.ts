// What the page shows of a change that needs a person. It calls no git, since the overview is read all the time.
import { cannotMerge, readyToMerge } from '../../../changes/problems.js';
import { type Change, commandsPassedOn, openChanges } from '../../../changes/record.js';
import type { Workplace } from '../../../engine/workplace.js';
import { describeSize } from '../../../git/diff.js';
import type { Problem } from '../../../task/problem.js';

/** `checks` passed on `commit`; there are none if it has not been verified. `cause` is what blocks it. */
export type ChangeCard = {
  title: string;
  repo: string;
  branch: string;
  base: string;
  commit: string;
  size?: string;
  checks?: string[];
  after?: string;
  cause?: string;
};

export function changeCardFinder({ layout }: Workplace): (problem: Problem) => ChangeCard | undefined {
  let open: Change[] | undefined;
  return (problem) => {
    if (readyToMerge.matches(problem)) return problem.params;
    if (!cannotMerge.matches(problem)) return undefined;
    const { repo, branch, commit } = problem.params;
    open ??= openChanges(layout);
    const change = open.find((one) => one.branch === branch && one.repos.includes(repo) && one.tip === commit);
    const checks = change && commandsPassedOn(change, commit);
    return { ...problem.params, size: change?.size && describeSize(change.size), checks };
  };
}
