// The `queue_*` tools, for a loop of the caller's own. They need no office, run no agent and switch no branch.
import * as v from 'valibot';
import { described, operation, people, words } from '../../ops/base/operation.js';
import { Refusal } from '../../sys/errors.js';
import { BadQueue, isOpen, problemsOf } from './file/entries.js';
import { createQueue, type QueueFile, type QueueUpdate, readQueue, updateQueue } from './file/store.js';
import { bringBack, setAside } from './forge/set-aside.js';
import { UNATTENDED } from './forge/state.js';
import { findWorkspace, givenWorkspace } from './forge/workspace.js';
import { entryLastGiven, entryMeantBy, forgetGivenIndex, rememberGivenIndex } from './given-index.js';
import { countsOf, type EntryCounts, type EntryResult, isBatchRunning, isFinished, resultOf } from './overview.js';
import { DEFAULT_QUEUE, queuePathsOf } from './paths.js';
import { finish, hasReachedGate, prOf, type StartedEntry, start } from './steps.js';

const queuePath = words(`the path of the queue file, usually ${DEFAULT_QUEUE}`);

const entryIndex = described(
  v.pipe(v.number(), v.integer(), v.minValue(0)),
  'the index that queue_next gave, counted from 0',
);

/** Loose, so that every mistake comes back in `errors`, not just the first. */
const task = v.looseObject({
  url: v.optional(described(v.string(), 'the link of a GitHub, Jira or Linear issue')),
  effort: v.nullish(described(v.string(), 'S, M or L; leave it out to let forge decide')),
});

export const queueCreate = operation({
  name: 'queue_create',
  summary: 'Write a new queue file of issue links. It writes nothing if the file exists or any task is wrong',
  input: v.strictObject({ queue_path: queuePath, tasks: described(v.array(task), 'the issues, in the order to run') }),
  allowed: people,
  async run(_context, { queue_path, tasks }) {
    const paths = queuePathsOf(queue_path);
    const created = await createQueue(paths, tasks);
    if (created.created) forgetGivenIndex(paths);
    return created;
  },
});

export const queueInit = operation({
  name: 'queue_init',
  summary: 'Check a queue file and count its entries by status. It changes nothing',
  input: v.strictObject({ queue_path: queuePath }),
  allowed: people,
  async run(_context, { queue_path }): Promise<EntryCounts & { errors: string[] }> {
    try {
      const { entries } = readQueue(queuePathsOf(queue_path));
      return { ...countsOf(entries), errors: problemsOf(entries) };
    } catch (error) {
      if (error instanceof BadQueue) return { ...countsOf([]), errors: [error.message] };
      throw error;
    }
  },
});

type End = { has_next: false; summary: { total: number; completed: number; failed: number; results: EntryResult[] } };

export const queueNext = operation({
  name: 'queue_next',
  summary:
    'Take the first entry of a queue file that is pending or in progress, and give the arguments and the system instructions for /forge. Other unfinished workspaces are set aside until queue_report. When none is left, give a summary',
  input: v.strictObject({ queue_path: queuePath }),
  allowed: people,
  async run(_context, { queue_path }): Promise<(StartedEntry & { instructions: string }) | End> {
    const paths = queuePathsOf(queue_path);
    if (await isBatchRunning(paths))
      throw new Refusal(`"intray batch run" is working through ${paths.file}. Let it finish.`);
    await bringBack(paths.specs);
    for (;;) {
      const next = await updateQueue(paths, takeNext);
      if (next === 'failed at a gate') continue;
      if (!next.has_next) return next;
      await setAside(paths.specs, next.workspace, { maySwitch: true });
      return { ...next, instructions: UNATTENDED };
    }
  },
});

function takeNext(queue: QueueFile): QueueUpdate<StartedEntry | End | 'failed at a gate'> {
  const entry = queue.entries.find(isOpen);
  if (!entry) {
    forgetGivenIndex(queue);
    const { total, completed, failed } = countsOf(queue.entries);
    return { result: { has_next: false, summary: { total, completed, failed, results: queue.entries.map(resultOf) } } };
  }
  const workspace = entry.status === 'in_progress' ? findWorkspace(queue, entry) : undefined;
  if (hasReachedGate(entry, workspace)) return { entry, change: finish(entry, workspace), result: 'failed at a gate' };
  rememberGivenIndex(queue, entry);
  return start(queue, entry);
}

type Reported = { status: string; branch: string | null; workspace: string | null; remaining: number };

export const queueReport = operation({
  name: 'queue_report',
  summary: "Record how an entry of a queue file ended, from its forge workspace's state.json",
  input: v.strictObject({
    queue_path: queuePath,
    index: entryIndex,
    workspace: v.nullish(described(v.string(), "the workspace's name or path; leave it out to have it found")),
  }),
  allowed: people,
  async run(_context, { queue_path, index, workspace }): Promise<Reported> {
    const paths = queuePathsOf(queue_path);
    await bringBack(paths.specs);
    try {
      return await updateQueue(paths, (queue) => report(queue, index, workspace));
    } finally {
      // The report may have been refused, or been for an earlier entry than the one that is running.
      const queue = readQueue(paths);
      const running = entryLastGiven(queue);
      if (running?.status === 'in_progress')
        await setAside(paths.specs, findWorkspace(queue, running)?.name, { maySwitch: true });
    }
  },
});

function report(queue: QueueFile, index: number, given: string | null | undefined): QueueUpdate<Reported> {
  const entry = entryMeantBy(queue, index);
  const { url } = entry.issue;
  const named = given ? givenWorkspace(queue, entry, given) : undefined;
  if (named === 'another') throw new Refusal(`${given} is not the workspace of ${url}, as its request.md shows.`);
  const workspace = named ?? findWorkspace(queue, entry);
  if (!workspace && entry.status === 'pending') throw new Refusal(`${url} has not been started. Call queue_next.`);
  // A workspace that is committed goes with its branch, and that must not undo a result.
  const change = workspace || !isFinished(entry.status) ? finish(entry, workspace) : {};
  const after = { ...entry.fields, status: entry.status, ...change } as Partial<Reported>;
  const remaining = queue.entries.filter((other) => other !== entry && isOpen(other)).length;
  const { status, branch = null, workspace: name = null } = after;
  return { entry, change, result: { status: String(status), branch, workspace: name, remaining } };
}

const WRONG = "It must be a pull request's number or link.";
const pullRequest = v.union(
  [
    v.pipe(v.number(), v.integer(WRONG), v.minValue(1, WRONG)),
    v.pipe(v.string(), v.regex(/^(#?[1-9]\d*|https?:\/\/\S{1,2000})$/, WRONG)),
  ],
  WRONG,
);

export const queueUpdatePr = operation({
  name: 'queue_update_pr',
  summary: 'Record the pull request of an entry of a queue file',
  input: v.strictObject({
    queue_path: queuePath,
    index: entryIndex,
    pr: described(pullRequest, "the pull request's number or link"),
  }),
  allowed: people,
  run: (_context, { queue_path, index, pr }): Promise<{ updated: true }> =>
    updateQueue(queuePathsOf(queue_path), (queue) => ({
      entry: entryMeantBy(queue, index),
      change: { pr: prOf(String(pr)) },
      result: { updated: true as const },
    })),
});
