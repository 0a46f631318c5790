// Whether a preflight may run at all, and could show anything.

import path from 'node:path';
import type { Workplace } from '../../../engine/workplace.js';
import { commitOf } from '../../../git/git.js';
import { stat } from '../../../sys/read.js';
import { oneLine } from '../../../sys/text.js';
import type { Handoff } from '../assess.js';
import type { HandoffGraph } from '../graph.js';
import { checkoutHas } from '../merged.js';
import { commitOfRelease } from '../origin.js';
import type { Receipt } from '../receipt.js';
import { applyFor, type HandoffRepo } from '../repos.js';
import type { HandoffRequest } from '../request.js';

const UNSEEN = 'A preflight could not have seen the change';

/**
 * A request may choose among the repository's `apply` commands, but cannot drop any of its `verify`.
 * Commands of its own run only once a person has approved it.
 */
export function commandsFor(
  repo: HandoffRepo,
  request: HandoffRequest,
  isApproved: boolean,
): { commands: string[]; refusal?: string } {
  const unlisted = (asked: string[], listed: string[]): string[] =>
    asked.filter((command) => !listed.some((own) => own.trim() === command.trim()));
  const [foreign] = [
    ...unlisted(request.apply, repo.apply),
    ...unlisted(request.verify, [...repo.verify, ...repo.apply]),
  ];
  const apply = applyFor(repo, request);
  const verify = [...repo.verify, ...unlisted(request.verify, repo.verify)];
  const commands = [...repo.setup, ...apply, ...verify];
  if (foreign !== undefined && !isApproved) {
    const refusal = `It asks for "${oneLine(foreign)}", which ${repo.name} does not list. Nothing was run.`;
    return { commands, refusal };
  }
  if (apply.length > 0 || (repo.tracks_upstream && verify.length > 0)) return { commands };
  const lacking = repo.tracks_upstream ? 'no "apply" or "verify"' : 'no "apply"';
  return { commands, refusal: `${UNSEEN}: the request and ${repo.name} have ${lacking} (see repos.yaml).` };
}

/** A rerun against a checkout that does not have the change yet would pass, and mean nothing. */
export async function whyChangeUnseen(
  workplace: Workplace,
  graph: HandoffGraph,
  handoff: Handoff,
  request: HandoffRequest,
): Promise<string | undefined> {
  let lack = await lacksTrigger(workplace, graph.repos.get(request.from), request);
  for (const { to, receipt, address } of doneUpstream(graph, handoff, 'all')) {
    const repo = graph.repos.get(to);
    lack ??= (await lacksCommit(workplace, repo, receipt?.commit)) ?? lacksMoved(repo, receipt, address);
  }
  return lack && `${UNSEEN}: ${lack}.`;
}

/** What a waived request was to change may still be as it was, so the next one in line needs a person too. */
export function whyUpstreamUnproven(graph: HandoffGraph, handoff: Handoff): string | undefined {
  const waived = doneUpstream(graph, handoff, 'direct').find(({ receipt }) => receipt?.check === 'waived');
  return waived && `${UNSEEN}: the check of ${waived.address} was waived (${oneLine(waived.reason, 200)}).`;
}

/** The finished handoffs that it waited for, with each superseded one replaced by its successors. */
function doneUpstream({ handoffs }: HandoffGraph, handoff: Handoff, reach: 'direct' | 'all'): Handoff[] {
  const done: Handoff[] = [];
  // A set visits what is added to it meanwhile.
  const addresses = new Set(handoff.depends_on);
  for (const address of addresses) {
    const other = handoffs.get(address) as Handoff;
    const isReplaced = other.superseded_by.length > 0;
    if (other.state === 'done' && !isReplaced) done.push(other);
    const further = reach === 'all' ? other.depends_on : [];
    for (const next of isReplaced ? other.superseded_by : further) addresses.add(next);
  }
  return done;
}

async function lacksTrigger(
  workplace: Workplace,
  sender: HandoffRepo | undefined,
  { trigger, commit }: HandoffRequest,
): Promise<string | undefined> {
  if (trigger?.kind !== 'release' || commit) return lacksCommit(workplace, sender, commit ?? trigger?.ref);
  if (!sender || !(await commitOf(sender.path, 'HEAD'))) return undefined;
  const tagged = await commitOfRelease(sender.path, trigger.ref);
  if (tagged) return lacksCommit(workplace, sender, tagged);
  return `the checkout of ${sender.name} has no tag ${trigger.ref}, and the request names no "commit"`;
}

async function lacksCommit(
  workplace: Workplace,
  repo: HandoffRepo | undefined,
  commit: string | undefined,
): Promise<string | undefined> {
  // With no checkout here, the commands can only be getting it from elsewhere.
  if (!repo || !commit || !(await commitOf(repo.path, 'HEAD'))) return undefined;
  if (await checkoutHas(workplace, repo, commit)) return undefined;
  return `the checkout of ${repo.name} does not have the commit ${commit.slice(0, 10)}, which is not merged or not pulled`;
}

/** The files that a receipt lists as `moved` must since have been written in the checkout. */
function lacksMoved(repo: HandoffRepo | undefined, receipt: Receipt | undefined, address: string): string | undefined {
  if (!repo || !receipt?.approved_at || !stat(repo.path)) return undefined;
  // A check lists the files that were still out of date when it passed. Earlier versions listed those foreseen.
  const [time, event] = receipt.check ? [receipt.updated, 'closed'] : [receipt.approved_at, 'approved'];
  const since = Date.parse(time ?? receipt.approved_at);
  const old = receipt.moved?.find((file) => (stat(path.join(repo.path, file))?.ctimeMs ?? 0) <= since);
  return old && `${oneLine(old)} in the checkout of ${repo.name} has not been made again since ${address} was ${event}`;
}
