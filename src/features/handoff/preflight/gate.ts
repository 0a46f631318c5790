// Whether a preflight may run at all, and could show anything.
import path from 'node:path';
import { commitOf, isAncestor } from '../../../git/git.js';
import { stat } from '../../../sys/read.js';
import { oneLine } from '../../../sys/text.js';
import type { Handoff } from '../assess.js';
import type { Lane } from '../lane.js';
import { commitOfRelease } from '../origin.js';
import type { Receipt } from '../receipt.js';
import { applyFor, type Party } from '../repos.js';
import type { Request } from '../request.js';

const BLIND = 'A preflight could not have seen the change';

/**
 * A request may choose among the repository's `apply` commands, but cannot drop any of its `verify`.
 * Commands of its own run only once a person has approved it.
 */
export function commandsFor(
  party: Party,
  request: Request,
  isApproved: boolean,
): { commands: string[]; refusal?: string } {
  const unlisted = (asked: string[], listed: string[]): string[] =>
    asked.filter((command) => !listed.some((own) => own.trim() === command.trim()));
  const [foreign] = [
    ...unlisted(request.apply, party.apply),
    ...unlisted(request.verify, [...party.verify, ...party.apply]),
  ];
  const apply = applyFor(party, request);
  const verify = [...party.verify, ...unlisted(request.verify, party.verify)];
  const commands = [...party.setup, ...apply, ...verify];
  if (foreign !== undefined && !isApproved) {
    return {
      commands,
      refusal: `It asks for "${oneLine(foreign)}", which ${party.name} does not list. Nothing was run.`,
    };
  }
  if (apply.length > 0 || (party.tracks_upstream && verify.length > 0)) return { commands };
  const lacking = party.tracks_upstream ? 'no "apply" or "verify"' : 'no "apply"';
  return { commands, refusal: `${BLIND}: the request and ${party.name} have ${lacking} (see repos.yaml).` };
}

/** A rerun against a checkout that does not have the change yet would pass, and mean nothing. */
export async function whyBlind(lane: Lane, handoff: Handoff, request: Request): Promise<string | undefined> {
  let lack = await lacksTrigger(lane.parties.get(request.from), request);
  for (const { to, receipt, address } of doneUpstream(lane, handoff, 'all')) {
    const party = lane.parties.get(to);
    lack ??= (await lacksCommit(party, receipt?.commit)) ?? lacksMoved(party, receipt, address);
  }
  return lack && `${BLIND}: ${lack}.`;
}

/** What a waived request was to change may still be as it was, so the next one in line needs a person too. */
export function whyUnproven(lane: Lane, handoff: Handoff): string | undefined {
  const waived = doneUpstream(lane, handoff, 'direct').find(({ receipt }) => receipt?.check === 'waived');
  return waived && `${BLIND}: the check of ${waived.address} was waived (${oneLine(waived.reason, 200)}).`;
}

/** What it waited for, following corrections. */
function doneUpstream({ handoffs }: Lane, handoff: Handoff, reach: 'direct' | 'all'): Handoff[] {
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

async function lacksTrigger(sender: Party | undefined, { trigger, commit }: Request): Promise<string | undefined> {
  if (trigger?.kind !== 'release' || commit) return lacksCommit(sender, commit ?? trigger?.ref);
  if (!sender || !(await commitOf(sender.path, 'HEAD'))) return undefined;
  const tagged = await commitOfRelease(sender.path, trigger.ref);
  if (tagged) return lacksCommit(sender, tagged);
  return `the checkout of ${sender.name} has no tag ${trigger.ref}, and the request names no "commit"`;
}

async function lacksCommit(party: Party | undefined, commit: string | undefined): Promise<string | undefined> {
  // With no checkout here, the commands can only be getting it from elsewhere.
  if (!party || !commit || !(await commitOf(party.path, 'HEAD'))) return undefined;
  const known = await commitOf(party.path, commit);
  if (known && (await isAncestor(party.path, known, 'HEAD'))) return undefined;
  return `the checkout of ${party.name} does not have the commit ${commit.slice(0, 10)}, which is not merged or not pulled`;
}

/** What was going to move, or was left in a worktree, must since have been written in the checkout. */
function lacksMoved(party: Party | undefined, receipt: Receipt | undefined, address: string): string | undefined {
  if (!party || !receipt?.approved_at || !stat(party.path)) return undefined;
  // A check lists the files that were still out of date when it passed. Earlier versions listed those foreseen.
  const [time, event] = receipt.check ? [receipt.updated, 'closed'] : [receipt.approved_at, 'approved'];
  const since = Date.parse(time ?? receipt.approved_at);
  const old = receipt.moved?.find((file) => (stat(path.join(party.path, file))?.ctimeMs ?? 0) <= since);
  return (
    old && `${oneLine(old)} in the checkout of ${party.name} has not been made again since ${address} was ${event}`
  );
}
