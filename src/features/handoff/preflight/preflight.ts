// Tries a request in a throwaway copy: a mechanical one before anyone is asked, and an approved one on the work that
// is to close it. It passes only if every command does, and nothing changes.

import path from 'node:path';
import { union } from '../../../changes/record.js';
import type { Workplace } from '../../../engine/workplace.js';
import { confinementOf } from '../../../run/checkouts/confinement.js';
import { openMirror } from '../../../run/checkouts/mirrors.js';
import { inheritedEnvironment } from '../../../run/environment.js';
import { type CommandFailure, type CommandsSpec, describeFailure, runCommands } from '../../../runners/commands.js';
import { withTimeLimit } from '../../../sys/clock.js';
import { DISK_TROUBLE, hasCode, messageOf, tolerating } from '../../../sys/errors.js';
import { randomToken } from '../../../sys/random.js';
import { removeScratch } from '../../../sys/scratch.js';
import type { Environment } from '../../../sys/secrets/variables.js';
import { oneLine, plural } from '../../../sys/text.js';
import { formatDuration } from '../../../sys/units.js';
import { fenced } from '../../../task/format/body.js';
import type { Handoff } from '../assess.js';
import type { HandoffGraph } from '../graph.js';
import { type HandoffRepo, limitsOf } from '../repos.js';
import type { HandoffRequest } from '../request.js';
import { type FinishedWork, resultsHomeOf } from '../work.js';
import { type CopyDifference, compare, snapshot, watchNeighbours } from './compare.js';
import { makeCopy, type RepoCopy } from './copy.js';
import { commandsFor, whyChangeUnseen, whyUpstreamUnproven } from './preconditions.js';

/** It has passed unless there is a `promotion`, which says why a person must look at the request. */
export type PreflightResult = { promotion?: string; evidence?: string; diff?: string };

/** With `work`, it is the closing check of an approved request. */
type PreflightInput = { workplace: Workplace; graph: HandoffGraph; handoff: Handoff; work?: FinishedWork };
type PreflightContext = PreflightInput & { repo: HandoffRepo; request: HandoffRequest };

/**
 * Undefined if `signal` stopped it. Only one may run for a repository at a time.
 * A fault of the disk says nothing about the request, so it is thrown, unless this is the last try.
 */
export async function preflight(
  input: PreflightInput,
  signal: AbortSignal,
  isLastTry: boolean,
): Promise<PreflightResult | undefined> {
  const { workplace, graph, handoff } = input;
  const [repo, request] = [graph.repos.get(handoff.to) as HandoffRepo, handoff.request as HandoffRequest];
  const scratch = path.join(workplace.layout.run, 'preflights', repo.name);
  const { timeout } = limitsOf(workplace.office, repo);
  removeScratch(scratch);
  const context = { ...input, repo, request };
  const failed = (error: unknown): PreflightResult => {
    if (!isLastTry && hasCode(error, ...DISK_TROUBLE)) throw error;
    return { promotion: `Its preflight could not be run. ${oneLine(messageOf(error), 500)}` };
  };
  try {
    const ran = await withTimeLimit(timeout, signal, (limited) => runInCopy(context, scratch, limited).catch(failed));
    if (signal.aborted) return undefined;
    if (!ran.timedOut) return ran.value;
    return { ...ran.value, promotion: `Its preflight timed out after ${formatDuration(timeout)}.` };
  } finally {
    tolerating(DISK_TROUBLE, () => workplace.queue.openDesk?.forgetProcess(processNameOf(repo)));
    removeScratch(scratch);
  }
}

async function runInCopy(context: PreflightContext, scratch: string, signal: AbortSignal): Promise<PreflightResult> {
  const { workplace, graph, repo, handoff, request, work } = context;
  const { commands, refusal } = commandsFor(repo, request, work !== undefined);
  if (refusal) return { promotion: refusal };
  // First, so that no checkout can lose the change between being asked for it and being used.
  const changedNeighbours = await watchNeighbours(workplace.layout.root, graph.repos);
  const unseen =
    (await whyChangeUnseen(workplace, graph, handoff, request)) ??
    (work ? undefined : whyUpstreamUnproven(graph, handoff));
  if (unseen) return { promotion: unseen };

  // The code is that of the repository's role, or will be.
  const confinement = await confinementOf(
    workplace.office,
    union([], repo.role, handoff.receipt?.role),
    inheritedEnvironment(),
  );
  const copy = await makeCopy(
    await openMirror(workplace, repo, signal),
    work?.commit ?? 'HEAD',
    graph.repos,
    scratch,
    signal,
    confinement?.sandbox,
  );
  const resultsHome = (work && (await resultsHomeOf(work, repo))) ?? copy.original;
  const before = await snapshot(copy, resultsHome, repo.results);
  const failure = await runCommands(commands, await specFor(context, copy, confinement?.env), signal);
  const difference = await compare(copy, before, repo.results);
  const ran = failure ? commands.slice(0, commands.indexOf(failure.command) + 1) : commands;
  const evidence = [
    `Run on a copy of ${repo.name} at ${copy.commit.slice(0, 10)}:\n\n${fenced(ran.join('\n'), 'sh')}`,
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
  difference: CopyDifference,
  neighbours: string[],
): string | undefined {
  const { changed, linked, notRemade, unmatched } = difference;
  const reasons = [
    failure && `"${oneLine(failure.command)}" ${failure.how}.`,
    changed.length > 0 && `The preflight changed ${plural(changed.length, 'file')}: ${firstFew(changed)}.`,
    !failure && notRemade.length > 0 && `The commands did not make these results again: ${firstFew(notRemade)}.`,
    !failure && unmatched.length > 0 && `No file matches these "results" in repos.yaml: ${firstFew(unmatched)}.`,
    linked.length > 0 && `These results are links to files that cannot be compared: ${firstFew(linked)}.`,
    neighbours.length > 0 && `The checkout of ${firstFew(neighbours)} changed while it ran.`,
  ];
  return reasons.filter(Boolean).join(' ') || undefined;
}

export function firstFew(files: string[]): string {
  return oneLine(files.slice(0, 3).join(', '), 300) + (files.length > 3 ? ', …' : '');
}

async function specFor(
  { workplace, repo, handoff, request }: PreflightContext,
  copy: RepoCopy,
  env: Environment = inheritedEnvironment(),
): Promise<CommandsSpec> {
  const desk = await workplace.queue.desk();
  const take = `preflight-${randomToken()}`;
  // Inside a git hook, these would point the commands at the hook's repository.
  const inherited = Object.entries(env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/.test(name));
  return {
    cwd: copy.cwd,
    sandbox: copy.sandbox,
    env: {
      ...Object.fromEntries(inherited),
      PWD: copy.cwd,
      INTRAY_HANDOFF: handoff.address,
      INTRAY_HANDOFF_FROM: request.from,
      INTRAY_HANDOFF_REF: request.trigger?.ref ?? '',
      INTRAY_CHECKOUT: repo.path,
    },
    // With the desk's name, whoever recovers the desk ends these processes too.
    mark: `${desk.name}.${take}`,
    beforeStart: (pid) => desk.recordProcess(processNameOf(repo), pid),
    emit: () => {},
  };
}

function processNameOf(repo: HandoffRepo): string {
  return `preflight-${repo.name}`;
}
