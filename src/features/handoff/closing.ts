// An approved handoff is done once the preflight, run again on its closing commit, moves nothing.
import path from 'node:path';
import type { Handoff } from './assess.js';
import { some, type Verdict } from './preflight/preflight.js';
import { type Receipt, reasonFrom, withSection } from './receipt.js';
import type { Change } from './receiver.js';
import type { Party } from './repos.js';
import { differingFiles } from './results.js';
import { type Work, workLeftIn } from './work.js';

const HEADING = 'Closing check';

/** The work of a task that has succeeded, while it is still to be checked. */
export function workToCheck(party: Party, receipt: Receipt | undefined): Work | undefined {
  if (receipt?.check !== 'due') return undefined;
  return { directory: receipt.left_in ?? party.path, commit: receipt.commit, branch: receipt.branch };
}

/** What a verdict on `work` makes of the receipt. The caller gives the reason, if it has passed. */
export async function checked(party: Party, handoff: Handoff, work: Work, verdict: Verdict): Promise<Change> {
  const { receipt } = handoff;
  const common = { commit: work.commit, evidence: withSection(receipt?.evidence, HEADING, verdict.evidence) };
  if (!verdict.promotion) {
    const left = await workLeftIn(work.directory, party);
    return { ...common, ...left, branch: work.branch, disposition: 'done', check: 'passed', check_problem: undefined };
  }
  // Working copies of requests are intray's own doing.
  const plans = party.plan_dir && path.join(party.plan_dir, '/');
  const loose = (await differingFiles(work.directory, 'HEAD')).filter((file) => !plans || !file.startsWith(plans));
  const check_problem = reasonFrom(
    [
      work.commit && `At ${work.commit.slice(0, 10)}:`,
      verdict.promotion,
      loose.length > 0 && `Not committed in ${work.directory}: ${some(loose)}.`,
    ]
      .filter(Boolean)
      .join(' '),
  );
  return {
    ...common,
    disposition: 'blocked',
    reason: check_problem,
    check: 'failed',
    check_problem,
    diff: verdict.diff ?? receipt?.diff,
  };
}
