// Starting and finishing an entry: the same for the tools and for `batch run`.
import { formatTime, parseTime } from '../../sys/zone.js';
import { type Effort, type EntryChange, type GoodBatchEntry, isGood } from './file/entries.js';
import type { QueueFile, QueueUpdate } from './file/store.js';
import { forgeResultOf, remedyFor } from './forge/state.js';
import { findWorkspace, type Workspace } from './forge/workspace.js';

export type StartedEntry = {
  has_next: true;
  index: number;
  resuming: boolean;
  url: string;
  effort: Effort | null;
  workspace_slug: string;
  forge_arguments: string;
  workspace?: string;
};

export function start(queue: QueueFile, asWritten: GoodBatchEntry): QueueUpdate<StartedEntry> {
  const entry = sinceLinkChanged(asWritten);
  const { index, issue, effort, fields } = entry;
  const workspace = findWorkspace(queue, entry)?.name;
  const isUnderWay = entry.status === 'in_progress';
  const fromLink = [issue.url, '--auto', ...(effort ? [`--effort=${effort}`] : [])].join(' ');
  const result: StartedEntry = {
    has_next: true,
    index,
    resuming: isUnderWay || workspace !== undefined,
    url: issue.url,
    effort: effort ?? null,
    workspace_slug: issue.slug,
    forge_arguments: workspace ? `.specs/${workspace}` : fromLink,
    ...(workspace && { workspace }),
  };
  if (isUnderWay) return { result };
  const change: EntryChange = {
    status: 'in_progress',
    workspace_slug: issue.slug,
    started_at: now(),
    workspace,
    branch: workspace && fields.branch,
    pr: undefined,
    reason: undefined,
    finished_at: undefined,
  };
  return { result, entry: asWritten, change };
}

/** What to record, given the entry's workspace. Recording it again changes nothing. */
export function finish({ fields, status: before }: GoodBatchEntry, workspace: Workspace | undefined): EntryChange {
  const { status, reason } = forgeResultOf(workspace?.state);
  const remedy = workspace && remedyFor(workspace.name, workspace.state);
  return {
    status,
    workspace: workspace?.name ?? fields.workspace,
    branch: workspace?.state.branch ?? fields.branch,
    reason: [reason, remedy].filter(Boolean).join('. ') || undefined,
    finished_at: (status === before && fields.finished_at) || now(),
  };
}

/** To resume at a human gate tells forge that the person's task is done. Only their own retry may say that. */
export function hasReachedGate({ status, fields }: GoodBatchEntry, workspace: Workspace | undefined): boolean {
  if (status !== 'in_progress' || !workspace?.state.gate) return false;
  const reachedAt = workspace.state.updatedAt ?? workspace.writtenAt;
  return reachedAt >= (parseTime(fields.started_at ?? '', undefined) ?? 0);
}

/** An entry in progress whose link was changed to another issue has not started on that one. */
export function sinceLinkChanged(entry: GoodBatchEntry): GoodBatchEntry {
  const { workspace_slug: slug, url } = entry.fields;
  const isSame = !slug || entry.status !== 'in_progress' || `${slug.toLowerCase()}-`.startsWith(`${entry.issue.slug}-`);
  return isSame ? entry : { ...entry, status: 'pending', fields: { url } };
}

/** The entry for an issue, wherever it now stands. */
export function entryFor({ entries }: QueueFile, key: string): GoodBatchEntry | undefined {
  const matches = entries.filter(({ issue }) => issue?.key === key);
  // A mistake in another key, made while it ran, must not cost the entry its result.
  return matches.find(isGood) ?? matches.find((entry): entry is GoodBatchEntry => entry.status !== undefined);
}

/** A number where the file has one, else the text. */
export function prOf(typed: string): number | string {
  return /^#?\d{1,15}$/.test(typed) ? Number(typed.replace('#', '')) : typed;
}

function now(): string {
  return formatTime(Date.now(), undefined);
}
