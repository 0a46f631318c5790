// Takes one entry from the right branch to its recorded result.
import path from 'node:path';
import { commitOf, currentBranch, git, tryGit } from '../../../git/git.js';
import { messageOf } from '../../../sys/errors.js';
import { oneLine } from '../../../sys/text.js';
import { formatDuration } from '../../../sys/units.js';
import { type EntryChange, type GoodBatchEntry, isOpen } from '../file/entries.js';
import { bringBack, setAside } from '../forge/set-aside.js';
import { findWorkspace, type Workspace } from '../forge/workspace.js';
import type { Issue } from '../issue-link.js';
import { pullRequestOf } from '../program.js';
import { entryFor, finish, hasReachedGate, type StartedEntry, sinceLinkChanged, start } from '../steps.js';
import { type ForgeEnd, logOf, requireForge, runForge } from './agent.js';
import { type Batch, readPatiently, updatePatiently } from './batch.js';
import { type Checkout, resetIndex, startAfresh, switchTo, tipOf, uncommitted } from './checkout.js';
import { type Interruption, interruptionOf } from './interruption.js';
import { backUpQueue, excludeFromGit } from './protect-files.js';
import { noteBranchToLeave } from './return-to-base.js';

/** After an interruption the entry stays in progress, as it does when the batch is stopped. */
export async function workOn(
  batch: Batch,
  planned: GoodBatchEntry,
  earlier: Interruption[],
): Promise<Interruption | undefined> {
  const { checkout, signal, say } = batch;
  const { issue } = planned;
  await goToBranch(batch, sinceLinkChanged(planned), earlier.length > 0);
  await requireForge(batch);
  if (signal.aborted) return;
  const started = await updatePatiently<StartedEntry | undefined>(batch, (queue) => {
    const entry = entryFor(queue, issue.key);
    return entry && isOpen(entry) ? start(queue, entry) : { result: undefined };
  });
  // The file may be edited from here on, so the result is worked out from the entry as it now is.
  const queue = await readPatiently(batch);
  const entry = entryFor(queue, issue.key);
  if (!started || !entry) return;
  batch.recorded.delete(issue.key);
  say(`[${started.index + 1}/${queue.entries.length}] ${started.resuming ? 'Resuming' : 'Starting'} ${issue.url}`);

  const [began, baseBefore] = [Date.now(), await tipOf(checkout, checkout.base)];
  await excludeFromGit(checkout, started.workspace);
  await backUpQueue(batch);
  const find = (): Workspace | undefined => findWorkspace(queue, entry);
  const isOver = isCompleted(find()) || hasReachedGate(planned, find());
  const end = isOver ? undefined : await runAlone(batch, entry, started, find);
  const workspace = find();
  const interruption = end && !isCompleted(workspace) ? interruptionOf(end, earlier) : undefined;
  if (end?.end === 'stopped' || interruption) {
    // So that the work is found again, even if a person switches branches before the batch resumes.
    if (workspace) await changeEntry(batch, entry, { workspace: workspace.name, branch: workspace.state.branch });
    return interruption;
  }

  const result = await conclude(batch, entry, workspace, baseBefore);
  if (result.status === 'failed' && end?.question !== undefined)
    result.reason = `${workspace?.state.phase ?? 'setup'}: the agent asked a person "${end.question}". Answer in the issue, then delete the entry's status`;
  const { status, pr, reason } = result;
  // The look-up was cut short. The next run makes it again, with no agent.
  if (signal.aborted && status === 'completed' && !pr) return;
  const outcome = [pr && `pull request #${pr}`, reason].filter(Boolean).join('; ') || 'no pull request found';
  await record(batch, entry, result);
  say(`  ${status} in ${formatDuration(Date.now() - began)}: ${outcome}`);
  if (status === 'completed' || !end) return;
  const lastWords = end.end === 'succeeded' ? end.report && `The agent's last words: ${end.report}` : end.cause;
  if (lastWords) say(`  ${oneLine(lastWords, 400)}`);
  say(`  Log: ${path.relative('.', logOf(batch.paths, issue))}`);
}

/** With no other unfinished workspace in forge's sight. */
async function runAlone(
  batch: Batch,
  { issue }: GoodBatchEntry,
  { workspace, forge_arguments }: StartedEntry,
  find: () => Workspace | undefined,
): Promise<ForgeEnd> {
  try {
    await setAside(batch.paths.specs, workspace);
    return await runForge(batch, issue, forge_arguments, find);
  } finally {
    await bringBack(batch.paths.specs);
  }
}

/** Work that was begun goes on where it is, with no pull. `hasWaited`: the batch has held the checkout since its last run. */
async function goToBranch(batch: Batch, entry: GoodBatchEntry, hasWaited: boolean): Promise<void> {
  const { checkout, say, signal } = batch;
  await excludeFromGit(checkout);
  const workspace = findWorkspace(await readPatiently(batch), entry);
  const isUnderWay = entry.status === 'in_progress';
  // A workspace that was committed shows only once its branch is checked out.
  const branch = workspace?.state.branch ?? entry.fields.branch;
  if (branch && (await tipOf(checkout, branch))) {
    if ((await currentBranch(checkout.root)) !== branch) await switchTo(checkout, branch);
    if (findWorkspace(await readPatiently(batch), entry)) return;
  }
  if (!isUnderWay) return startAfresh(checkout, say, signal);
  // Forge names its branch after the workspace, and may not have recorded it yet.
  const isForges = workspace && (await currentBranch(checkout.root))?.endsWith(workspace.name.replace(/^\d{8}-/, '/'));
  // Any other branch, and any uncommitted change, may be a person's.
  if (!isForges && !hasWaited) await switchTo(checkout, checkout.base);
}

function isCompleted(workspace: Workspace | undefined): boolean {
  return workspace?.state.phase === 'completed';
}

async function conclude(
  batch: Batch,
  entry: GoodBatchEntry,
  workspace: Workspace | undefined,
  baseBefore: string | undefined,
): Promise<EntryChange> {
  const { checkout, signal, say } = batch;
  const result = finish(entry, workspace);
  const branch = workspace?.state.branch;
  const leftWork = (await uncommitted(checkout)).changed.some((file) => !file.startsWith(`${checkout.specs}/`));
  const wasUnpushed = branch !== undefined && (await isUnpushed(checkout, branch));
  const savedOn = await saveLeftovers(checkout, entry.issue, baseBefore);
  if (result.status === 'completed' && (wasUnpushed || leftWork))
    result.reason = [`${wasUnpushed ? branch : savedOn} has commits that are not pushed`, result.reason]
      .filter(Boolean)
      .join('. ');
  if (savedOn) say(`  What the run left behind is committed on ${savedOn}.`);
  if (savedOn && (result.status === 'failed' || !branch)) result.branch = savedOn;
  if (!branch) return result;
  const pr = await pullRequestOf(branch, checkout.root, signal).catch((error) => {
    if (!signal.aborted) say(`  The pull request could not be looked up. ${messageOf(error)}`);
    return undefined;
  });
  return pr === undefined ? result : { ...result, pr };
}

async function record(batch: Batch, entry: GoodBatchEntry, result: EntryChange): Promise<void> {
  const { issue, fields } = entry;
  const change = { workspace_slug: issue.slug, started_at: fields.started_at, ...result };
  await noteBranchToLeave(batch);
  batch.recorded.set(issue.key, change);
  const isListed = await changeEntry(batch, entry, change);
  if (!isListed) batch.say(`  ${issue.url} is no longer in the file, so its result is not recorded.`);
}

/** False if the issue is no longer in the file. */
function changeEntry(batch: Batch, { issue }: GoodBatchEntry, change: EntryChange): Promise<boolean> {
  return updatePatiently(batch, (queue) => {
    const entry = entryFor(queue, issue.key);
    return { entry, change, result: entry !== undefined };
  });
}

// What a run leaves behind is committed on the entry's branch, so that it neither vanishes nor blocks the next.

/** For a user whose git has no name or address set. */
const FALLBACK_AUTHOR = {
  GIT_AUTHOR_NAME: 'intray',
  GIT_AUTHOR_EMAIL: 'intray@localhost',
  GIT_COMMITTER_NAME: 'intray',
  GIT_COMMITTER_EMAIL: 'intray@localhost',
};

/** Gives the branch, if anything had to be saved. `baseBefore` is where the default branch stood before the run. */
async function saveLeftovers(
  checkout: Checkout,
  issue: Issue,
  baseBefore: string | undefined,
): Promise<string | undefined> {
  const { root, base, queueFile } = checkout;
  const { changed, leftAlone } = await uncommitted(checkout);
  const current = await currentBranch(root);
  const isOwnBranch = current !== undefined && current !== base;
  const elsewhere = current ? ['--remotes', ...(baseBefore ? [baseBefore] : [])] : ['--remotes', '--branches'];
  const hasStrayCommits = !isOwnBranch && (await hasCommitsBeyond(checkout, 'HEAD', elsewhere));
  // Git would not switch branches in the middle of these. Quitting them keeps the files as they are.
  for (const command of ['rebase', 'am', 'cherry-pick', 'merge']) await tryGit(root, [command, '--quit']);
  if (changed.length === 0 && !hasStrayCommits) return undefined;

  await git(root, ['add', '--all']);
  await resetIndex(checkout, 'HEAD', [...leftAlone, ...(queueFile ? [queueFile] : [])]);
  const branch = isOwnBranch ? current : await freeName(checkout, `forge-queue/${issue.slug}`);
  if (!isOwnBranch) await git(root, ['switch', '--quiet', '--create', branch]);
  if (changed.length > 0) await commit(root, `Save unfinished work on ${issue.url}`);
  if (hasStrayCommits && current && baseBefore) await git(root, ['branch', '--force', base, baseBefore]);
  return branch;
}

/** Forge writes `completed` before its last push, so a push that failed shows only here. */
async function isUnpushed(checkout: Checkout, branch: string): Promise<boolean> {
  const tip = await tipOf(checkout, branch);
  return tip !== undefined && hasCommitsBeyond(checkout, tip, ['--remotes']);
}

async function hasCommitsBeyond({ root }: Checkout, tip: string, others: string[]): Promise<boolean> {
  return (await git(root, ['rev-list', '--max-count=1', tip, '--not', ...others])) !== '';
}

async function freeName(checkout: Checkout, wanted: string): Promise<string> {
  for (let count = 1; ; count++) {
    const name = count === 1 ? wanted : `${wanted}-${count}`;
    if (!(await tipOf(checkout, name))) return name;
  }
}

/** By plumbing, so that no hook, signing prompt or missing name can stand in the way. */
async function commit(root: string, message: string): Promise<void> {
  const env = (await tryGit(root, ['var', 'GIT_COMMITTER_IDENT'])) === undefined ? FALLBACK_AUTHOR : {};
  const [tree, parent = ''] = [await git(root, ['write-tree']), await commitOf(root, 'HEAD')];
  const made = await git(root, ['commit-tree', '--no-gpg-sign', '-p', parent, '-m', message, tree], { env });
  await git(root, ['update-ref', '-m', message, 'HEAD', made, parent], { env });
}
