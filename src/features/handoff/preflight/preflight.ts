// Tries a request in a throwaway copy: a mechanical one before anyone is asked, and an approved one on the work that
// is to close it. It passes only if every command does, and nothing changes.
import path from 'node:path';
import type { Workplace } from '../../../engine/workplace.js';
import { inheritedEnvironment } from '../../../run/environment.js';
import { type CommandFailure, type CommandsSpec, describeFailure, runCommands } from '../../../runners/commands.js';
import { awakeTimer } from '../../../sys/clock.js';
import { DISK_TROUBLE, hasCode, messageOf, tolerating } from '../../../sys/errors.js';
import { randomToken } from '../../../sys/random.js';
import { removeScratch } from '../../../sys/scratch.js';
import { oneLine, plural } from '../../../sys/text.js';
import { formatDuration } from '../../../sys/units.js';
import { fenced } from '../../../task/format/markdown.js';
import type { Handoff } from '../assess.js';
import type { Lane } from '../lane.js';
import { limitsOf, type Party } from '../repos.js';
import type { Request } from '../request.js';
import { resultsHomeOf, type Work } from '../work.js';
import { compare, type Difference, snapshotBefore } from './compare.js';
import { type Copy, makeCopy } from './copy.js';
import { commandsFor, whyBlind, whyUnproven } from './gate.js';
import { watchNeighbours } from './neighbours.js';

/** It has passed unless there is a `promotion`, which says why not. */
export type Verdict = { promotion?: string; evidence?: string; diff?: string };

type Trial = { workplace: Workplace; lane: Lane; party: Party; handoff: Handoff; request: Request; work?: Work };

type Options = { signal: AbortSignal; isLastTry: boolean /** What is to close an approved request. */; work?: Work };

/**
 * Undefined if `signal` stopped it. Only one may run for a repository at a time.
 * A fault of the disk says nothing about the request, so it is thrown, unless this is the last try.
 */
export async function preflight(
  workplace: Workplace,
  lane: Lane,
  handoff: Handoff,
  { signal, isLastTry, work }: Options,
): Promise<Verdict | undefined> {
  const [party, request] = [lane.parties.get(handoff.to) as Party, handoff.request as Request];
  const scratch = path.join(workplace.layout.run, 'preflights', party.name);
  const { timeout } = limitsOf(workplace.office, party);
  removeScratch(scratch);
  const overdue = new AbortController();
  const timer = awakeTimer(timeout, () => overdue.abort());
  const trial = { workplace, lane, party, handoff, request, work };
  const verdict = await tryOut(trial, scratch, AbortSignal.any([signal, overdue.signal]))
    .catch((error: unknown): Verdict => {
      if (!isLastTry && hasCode(error, ...DISK_TROUBLE)) throw error;
      return { promotion: `Its preflight could not be run. ${oneLine(messageOf(error), 500)}` };
    })
    .finally(() => {
      timer.cancel();
      tolerating(DISK_TROUBLE, () => workplace.queue.openDesk?.forgetProcess(recordOf(party)));
      removeScratch(scratch);
    });
  if (signal.aborted) return undefined;
  if (!overdue.signal.aborted) return verdict;
  return { ...verdict, promotion: `Its preflight timed out after ${formatDuration(timeout)}.` };
}

async function tryOut(trial: Trial, scratch: string, signal: AbortSignal): Promise<Verdict> {
  const { workplace, lane, party, handoff, request, work } = trial;
  const { commands, refusal } = commandsFor(party, request, work !== undefined);
  if (refusal) return { promotion: refusal };
  // First, so that no checkout can lose the change between being asked for it and being used.
  const changedNeighbours = await watchNeighbours(workplace.layout.root, lane.parties);
  const blindness = (await whyBlind(lane, handoff, request)) ?? (work ? undefined : whyUnproven(lane, handoff));
  if (blindness) return { promotion: blindness };

  const copy = await makeCopy(party, work?.commit ?? 'HEAD', lane.parties, scratch, signal);
  const before = await snapshotBefore(
    copy,
    (work && (await resultsHomeOf(work, party))) ?? copy.original,
    party.results,
  );
  const failure = await runCommands(commands, await specFor(trial, copy), signal);
  const difference = await compare(copy, before, party.results);
  const ran = failure ? commands.slice(0, commands.indexOf(failure.command) + 1) : commands;
  const evidence = [
    `Run on a copy of ${party.name} at ${copy.commit.slice(0, 10)}:\n\n${fenced(ran.join('\n'), 'sh')}`,
    failure && describeFailure(failure),
    difference.summary ? fenced(difference.summary) : 'No file changed.',
    difference.isCut && 'The diff is cut short.',
  ];
  return {
    promotion: promotionFor(failure, difference, await changedNeighbours()),
    evidence: evidence.filter(Boolean).join('\n\n'),
    diff: difference.diff || undefined,
  };
}

function promotionFor(
  failure: CommandFailure | undefined,
  difference: Difference,
  neighbours: string[],
): string | undefined {
  const { changed, linked, notRemade, unmatched } = difference;
  const reasons = [
    failure && `"${oneLine(failure.command)}" ${failure.how}.`,
    changed.length > 0 && `The preflight changed ${plural(changed.length, 'file')}: ${some(changed)}.`,
    !failure && notRemade.length > 0 && `The commands did not make these results again: ${some(notRemade)}.`,
    !failure && unmatched.length > 0 && `No file matches these "results" in repos.yaml: ${some(unmatched)}.`,
    linked.length > 0 && `These results are links to files that cannot be compared: ${some(linked)}.`,
    neighbours.length > 0 && `The checkout of ${some(neighbours)} changed while it ran.`,
  ];
  return reasons.filter(Boolean).join(' ') || undefined;
}

export function some(files: string[]): string {
  return oneLine(files.slice(0, 3).join(', '), 300) + (files.length > 3 ? ', …' : '');
}

async function specFor({ workplace, party, handoff, request }: Trial, copy: Copy): Promise<CommandsSpec> {
  const desk = await workplace.queue.desk();
  const take = `preflight-${randomToken()}`;
  // Inside a git hook, these would point the commands at the hook's repository.
  const inherited = Object.entries(inheritedEnvironment()).filter(
    ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/.test(name),
  );
  return {
    cwd: copy.cwd,
    env: {
      ...Object.fromEntries(inherited),
      PWD: copy.cwd,
      INTRAY_HANDOFF: handoff.address,
      INTRAY_HANDOFF_FROM: request.from,
      INTRAY_HANDOFF_REF: request.trigger?.ref ?? '',
      INTRAY_CHECKOUT: party.path,
    },
    // With the desk's name, whoever recovers the desk ends these processes too.
    mark: `${desk.name}.${take}`,
    beforeStart: (pid) => desk.recordProcess(recordOf(party), pid),
    emit: () => {},
  };
}

function recordOf(party: Party): string {
  return `preflight-${party.name}`;
}
