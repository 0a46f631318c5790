import {
  type Closed,
  closeWorktree,
  fetchOwed,
  openWorktree,
  type Worktree,
  type WorktreePlan,
} from '../git/worktree.js';
import { describeFailure, runCommands } from '../runners/commands.js';
import { type RunEnd, type Runner, type RunSpec, withNote } from '../runners/runner.js';
import { SECOND } from '../sys/clock.js';
import { messageOf } from '../sys/errors.js';
import { oneLine } from '../sys/text.js';

export type WorktreeOptions = WorktreePlan & {
  /** Commands that make a checkout usable, such as `npm ci`. */
  setup?: readonly string[];
  /** What the report says of a run that changed nothing. */
  ifUnchanged?: string;
  /** Told where the work is: before the run, and again after it. */
  onPlace?(place: { worktree?: string; branch?: string }): void;
  /**
   * Waits until no other run is making or removing a worktree of the repository, or until `signal` aborts.
   * git trips over one that is half made, and we would take it for the remains of a crash.
   */
  takeTurn(signal: AbortSignal): Promise<{ release(): void } | undefined>;
};

/** Runs `runner` in a git worktree on a branch of its own, and names both in the report. */
export function inWorktree(runner: Runner, options: WorktreeOptions): Runner {
  const { ifUnchanged = 'The repository was not changed.' } = options;
  return {
    async run(spec, signal) {
      const log = (text: string): void => spec.emit({ type: 'note', text });
      let worktree: Worktree;
      try {
        const fetchOrigin = fetchOwed(options, log, signal);
        const turn = await options.takeTurn(signal);
        if (!turn) return { end: 'stopped' };
        worktree = await openWorktree(options, fetchOrigin, signal).finally(turn.release);
      } catch (error) {
        return signal.aborted ? { end: 'stopped' } : { end: 'failed', cause: `No worktree: ${messageOf(error)}` };
      }
      log(`Working in ${worktree.cwd}, on the branch ${worktree.branch}`);
      options.onPlace?.({ worktree: worktree.directory, branch: worktree.branch });
      const working = work(runner, options.setup ?? [], { ...spec, cwd: worktree.cwd }, signal);
      await Promise.allSettled([working]);
      const closed = await closeInTurn(worktree, options).catch(
        (): Closed => ({ branch: worktree.branch, kept: 'git would not remove it' }),
      );
      options.onPlace?.({ worktree: closed.branch && worktree.directory, branch: closed.branch ?? options.branch });
      return withNote(await working, closed.branch ? describe(worktree, closed) : ifUnchanged);
    },
  };
}

/** Set-up runs every time: an earlier one may have been cut short, or the branch may have moved. */
async function work(runner: Runner, setup: readonly string[], spec: RunSpec, signal: AbortSignal): Promise<RunEnd> {
  const failure = await runCommands(setup, spec, signal);
  if (signal.aborted) return { end: 'stopped' };
  if (!failure) return runner.run(spec, signal);
  const cause = `The repository's setup failed: "${oneLine(failure.command)}" ${failure.how}.`;
  return { end: 'failed', cause, report: describeFailure(failure) };
}

/** A turn that lasts is spent in a fetch, a checkout or a hook. Removing disturbs none of those, and a stop must be quick. */
async function closeInTurn(worktree: Worktree, { takeTurn }: WorktreeOptions): Promise<Closed> {
  const turn = await takeTurn(AbortSignal.timeout(SECOND));
  return closeWorktree(worktree).finally(turn?.release);
}

function describe({ directory, forkedFrom }: Worktree, { branch, commit, kept }: Closed): string {
  const origin = forkedFrom ? `, started from \`${forkedFrom}\`, which is checked out elsewhere` : '';
  return [
    `Branch: \`${branch}\`${commit ? ` at ${commit.slice(0, 10)}` : ''}${origin}`,
    `Worktree: \`${directory}\` (${kept ? `kept: ${kept}` : 'removed: everything is committed'})`,
  ].join('\n\n');
}
