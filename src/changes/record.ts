// A change is one request's work in one repository. Its record is a file in .state/changes/, and moves to closed/ there
// once it is merged or discarded. Git is the truth about commits, and the task files about outcomes.

import path from 'node:path';
import * as v from 'valibot';
import { record } from '../engine/events.js';
import type { Workplace } from '../engine/workplace.js';
import type { Size } from '../git/diff.js';
import { changesOf } from '../queue/changes.js';
import type { Layout } from '../queue/layout.js';
import { fileNameOfKey } from '../queue/once.js';
import { readRecord, readRecords, writeRecord } from '../queue/records.js';
import { inTurn } from '../run/turns.js';
import { readText } from '../sys/read.js';
import { makeDurableDirectory, move } from '../sys/write.js';
import { parseRef } from '../task/ref.js';

export type Change = {
  /** The name of the repository's mirror, and the names in repos.yaml under which it was worked on. */
  mirror: string;
  repos: string[];
  branch: string;
  base: string;
  title: string;
  /** The request that began it and those that carried it on, and the one to which trouble goes back. */
  requests: string[];
  request: string;
  /** The owner named its branch. */
  isNamed?: boolean;
  /** Version 0.1.0 did all of its work, so it needs nobody, and is checked only when it is merged. */
  isEarlier?: boolean;
  /** The branches of the changes that it stands on, and so cannot land before. */
  after: string[];
  /** The branches of its subtasks, and the roles that have committed to any. */
  branches: string[];
  authors: string[];
  /** Set once any of its branches has a commit. */
  hasWork?: boolean;
  /** Its branch as last seen, the commit that its diff starts from, and that diff's size. */
  tip?: string;
  from?: string;
  size?: Size;
  /** Why the owner's repository does not have the tip. */
  unpublished?: string;
  /** The refs that were last looked at for the owner's own doings. */
  seen?: string;

  /** For its latest commits, the commands that passed in each of `repos`. */
  passes: Record<string, Record<string, string[]>>;
  /** Commands of a role or a task that look at files which no commit holds. Landing leaves them out. */
  notOfCommit?: string[];
  /** A check that failed outside any run. */
  failed?: { commit?: string; cause: string };
  /** For a branch, a commit that it must take in before its task can succeed. */
  toJoin?: Record<string, string>;
  /** The last commit made to stand for the base: see `baseToJoin`. */
  standIn?: string;

  /** Subtasks that no runner did: those that are in, and for each that is not, why. `hasHandwork` until they are tried. */
  joined?: string[];
  leftOut?: Record<string, { tried: string; cause: string }>;
  hasHandwork?: boolean;

  decision?: { commit: string; by: string; at: string };
  /** A commit for which a person withdrew the decision. `land: auto` leaves it to them. */
  withdrawn?: string;
  /** Commits that passed the check before landing, each recorded before its swap. */
  candidates?: { commit: string; base: string; tip: string; commands: string[] }[];
  /** What keeps a decision from being carried out, and when it is tried again. */
  obstacle?: { cause: string; tries: number; retryAt: number };
  /** Evidence that the request has yet to be given, and how often it has been sent back. */
  sendBack?: string;
  timesSentBack?: number;
  /** `commit` is the one on the base. Without `by`, the owner merged it themselves. */
  closed?: { as: 'merged' | 'discarded'; at: string; by?: string; commit?: string; wasPushed?: boolean };
};

export type ChangeKey = Pick<Change, 'mirror' | 'branch'>;

const texts = v.array(v.string());
const shape = v.object({
  ...{ mirror: v.string(), branch: v.string(), base: v.string(), title: v.string(), request: v.string() },
  ...{ repos: texts, requests: texts, after: texts, branches: texts, authors: texts },
  passes: v.record(v.string(), v.record(v.string(), texts)),
});

export const closedOf = (layout: Layout): string => path.join(changesOf(layout), 'closed');
export const fileNameOf = ({ branch, mirror }: ChangeKey): string => `${fileNameOfKey(`${branch}@${mirror}`)}.json`;

function readAt(directory: string, key: ChangeKey): Change | undefined {
  return readRecord(path.join(directory, fileNameOf(key)), shape);
}

function readAll(directory: string): Change[] {
  return readRecords<Change>(directory, '', shape).map(({ file: _, ...change }) => change);
}

export function openChange(layout: Layout, key: ChangeKey): Change | undefined {
  const change = readAt(changesOf(layout), key);
  return change?.closed ? undefined : change;
}

/** The branch's open change, or else its last. */
export function latestChange(layout: Layout, key: ChangeKey): Change | undefined {
  return readAt(changesOf(layout), key) ?? readAt(closedOf(layout), key);
}

export function openChanges(layout: Layout): Change[] {
  return readAll(changesOf(layout)).filter(({ closed }) => !closed);
}

/** Those that have not been pruned yet. A crash may have left one beside the open ones. */
export function closedChanges(layout: Layout): Change[] {
  return [...readAll(changesOf(layout)), ...readAll(closedOf(layout))].filter(({ closed }) => closed);
}

export const changeLeaseOf = (key: ChangeKey): string => `change.${fileNameOf(key)}`;

/** Runs `work` while nobody else changes the record. It is given the open change, if there is one. */
export function withChange<T>(
  workplace: Workplace,
  key: ChangeKey,
  work: (change: Change | undefined) => Promise<T>,
): Promise<T> {
  return inTurn(workplace, changeLeaseOf(key), undefined, () => work(openChange(workplace.layout, key)));
}

/** Call it inside `withChange`. */
export async function saveChange({ queue, layout }: Workplace, change: Change): Promise<Change> {
  const [file, text] = [path.join(changesOf(layout), fileNameOf(change)), `${JSON.stringify(change, undefined, 2)}\n`];
  if (readText(file) !== text) await writeRecord(queue, file, text);
  if (change.closed) {
    await makeDurableDirectory(closedOf(layout));
    move(file, path.join(closedOf(layout), fileNameOf(change)));
  }
  return change;
}

/** Undefined if the change is not open. */
export function updateChange(
  workplace: Workplace,
  key: ChangeKey,
  edit: (change: Change) => Partial<Change>,
): Promise<Change | undefined> {
  return withChange(workplace, key, async (change) => change && saveChange(workplace, { ...change, ...edit(change) }));
}

/** Call it inside `withChange`. */
export async function closeChange(
  workplace: Workplace,
  change: Change,
  closed: Omit<NonNullable<Change['closed']>, 'at'>,
): Promise<Change> {
  const over = { decision: undefined, obstacle: undefined, sendBack: undefined };
  const saved = await saveChange(workplace, {
    ...change,
    ...over,
    closed: { ...closed, at: new Date().toISOString() },
  });
  const what =
    closed.as === 'merged' ? `${change.branch} into ${change.base}${closed.by ? '' : ', by hand'}` : change.branch;
  recordAboutChange(workplace, change, closed.as === 'merged' ? 'merged' : 'given up', closed.by ?? 'intray', what);
  return saved;
}

export function recordAboutChange(
  workplace: Workplace,
  { request, title, repos }: Change,
  type: string,
  by: string,
  detail: string,
): void {
  record(workplace, { type, by, task: parseRef(request).id, title, detail: `${repos.join(', ')}: ${detail}` });
}

/** In any of its repositories. Undefined if the commit has not been verified. */
export function commandsPassedOn({ passes }: Change, commit: string | undefined): string[] | undefined {
  const byRepo = passes[commit ?? ''];
  return byRepo && union(Object.values(byRepo).flat());
}

export function union(list: readonly string[] | undefined, ...more: (string | false | undefined)[]): string[] {
  return [...new Set([...(list ?? []), ...more.filter((item) => typeof item === 'string')])];
}

/** With those of the open changes that it stands on, whose later work it may take in. */
export function authorsOf(layout: Layout, key: ChangeKey): string[] {
  const [branches, authors] = [new Set([key.branch]), [] as string[]];
  for (const branch of branches) {
    const change = openChange(layout, { mirror: key.mirror, branch });
    authors.push(...(change?.authors ?? []));
    for (const earlier of change?.after ?? []) branches.add(earlier);
  }
  return union([], ...authors);
}
