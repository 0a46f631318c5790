// Finds the directory, `.specs/YYYYMMDD-<slug>`, in which forge worked on an entry.
import path from 'node:path';
import { list, readRange, readText, stat } from '../../../sys/read.js';
import { formatDay, parseTime } from '../../../sys/zone.js';
import type { GoodBatchEntry } from '../file/entries.js';
import type { QueueFile } from '../file/store.js';
import { type Issue, parseIssueLink } from '../issue-link.js';
import { type ForgeState, forgeResultOf, parseState } from './state.js';

export type Workspace = { name: string; state: ForgeState; writtenAt: number };
type Candidate = Workspace & { day: string; origin: 'this issue' | 'another' | 'unknown' };

const NAME = /^\d{8}-[\w.-]+$/;
const MAX_SLUG_LENGTH = 60;

/** The workspace that the entry names; else the one that was worked in since the entry started, or would block it today. */
export function findWorkspace(queue: QueueFile, entry: GoodBatchEntry): Workspace | undefined {
  const { issue, fields, status } = entry;
  const named = fields.workspace ? candidate(queue, issue, path.basename(fields.workspace)) : undefined;
  // A retry takes up its earlier workspace, unless forge is finished with that.
  if (named && named.origin !== 'another' && (status !== 'pending' || !isClosed(named))) return named;

  const since = status === 'pending' ? Date.now() : (parseTime(fields.started_at ?? '', undefined) ?? 0);
  const firstDay = formatDay(since, undefined).replaceAll('-', '');
  const others = new Set(queue.entries.map((other) => other.index !== entry.index && other.fields.workspace));
  const isOfThisRun = (one: Candidate): boolean =>
    (one.state.updatedAt ?? 0) >= since ||
    (one.day >= firstDay && (one.origin === 'this issue' || !isClosed(one) || one.writtenAt >= since));
  const recency = (one: Candidate): number => one.state.updatedAt ?? one.writtenAt;
  const certainty = (one: Candidate): number => Number(one.origin === 'this issue');
  const isNamedForIssue = namesOf(issue);
  return workspaceNames(queue.specs)
    .filter((name) => name >= firstDay || isNamedForIssue(name))
    .flatMap((name) => candidate(queue, issue, name) ?? [])
    .filter(
      ({ origin, name }) =>
        origin === 'this issue' || (origin === 'unknown' && isNamedForIssue(name) && !others.has(name)),
    )
    .filter(isOfThisRun)
    .sort((a, b) => certainty(b) - certainty(a) || b.day.localeCompare(a.day) || recency(b) - recency(a))[0];
}

/** A workspace that the caller names, by its name or its path. */
export function givenWorkspace(
  queue: QueueFile,
  { issue }: GoodBatchEntry,
  given: string,
): Workspace | 'another' | undefined {
  const found = candidate(queue, issue, path.basename(given));
  return found?.origin === 'another' ? 'another' : found;
}

export function workspaceNames(specs: string): string[] {
  return list(specs).filter((name) => NAME.test(name));
}

function isClosed({ state }: Workspace): boolean {
  return state.status === 'abandoned' || forgeResultOf(state).status === 'completed';
}

/** Forge names it after the id and more or, if it could not fetch the issue, after the whole link. */
function namesOf({ slug, url }: Issue): (name: string) => boolean {
  const [byId, byLink] = [slugged(slug), slugged(url)];
  const starts = byLink.length <= MAX_SLUG_LENGTH ? [byId, byLink] : [byId];
  return (name) => starts.some((start) => `${name}-`.startsWith(`${start}-`, 'YYYYMMDD-'.length));
}

function slugged(text: string): string {
  return text.toLowerCase().replaceAll(/[^a-z0-9]+/g, '-');
}

function candidate({ specs }: QueueFile, issue: Issue, name: string): Candidate | undefined {
  // The name goes into a prompt.
  if (!/^\w[\w.-]*$/.test(name)) return undefined;
  const file = path.join(specs, name, 'state.json');
  const stats = stat(file);
  if (!stats?.isFile()) return undefined;
  const origin = originOf(path.join(specs, name, 'request.md'), issue);
  return { name, day: name.slice(0, 8), writtenAt: stats.mtimeMs, origin, state: parseState(readText(file) ?? '') };
}

function originOf(request: string, issue: Issue): Candidate['origin'] {
  const head = /^\uFEFF?---\r?\n([\s\S]*?)^---/m.exec(readRange(request, 0, 8192).toString())?.[1] ?? '';
  const value = (key: string): string | undefined => new RegExp(`^${key}:[ \t"']*([^\\s"']+)`, 'm').exec(head)?.[1];
  const [url, source] = [value('source_url'), value('source_type')];
  if (url) return parseIssueLink(url)?.key === issue.key ? 'this issue' : 'another';
  return source && source !== issue.source ? 'another' : 'unknown';
}
