// Notices that intray's own files are being replaced, and finds the moment to restart on the new ones.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { notify } from '../engine/notices.js';
import type { Perform } from '../run/job.js';
import { hasSaidWhyUnfinished } from '../run/verify.js';
import { MINUTE, SECOND, sleep } from '../sys/clock.js';
import { packageRoot } from '../sys/package.js';
import { exactVersionOf, stat } from '../sys/read.js';
import { oneLine } from '../sys/text.js';
import { defineProblem, inEnglish } from '../task/problem.js';
import type { Daemon } from './daemon.js';

/** An installer is taken to have finished once it has changed nothing for this long. */
const STILL_FOR_MS = 2 * SECOND;
const TELL_AFTER_MS = 10 * SECOND;
const LONGEST_REST_MS = 30 * SECOND;

export class Installation {
  /** The command as it was started. It may be a link, which an upgrade points elsewhere. */
  readonly entry: string = process.argv[1] ?? '';
  private readonly first = this.version();
  private changed = false;

  /** Stays true from the first change on. */
  hasChanged(): boolean {
    this.changed ||= this.version() !== this.first;
    return this.changed;
  }

  version(): string {
    const files = [this.entry, path.join(packageRoot, 'dist', 'cli'), path.join(packageRoot, 'package.json')];
    return files.map(versionOrAbsence).join();
  }

  /** Why the files as they now stand cannot be started, if they cannot. `up` checks that it has all of its code. */
  problem(): Promise<string | undefined> {
    return new Promise((resolve) => {
      const options = { cwd: '/', timeout: MINUTE, killSignal: 'SIGKILL' } as const;
      execFile(process.execPath, [this.entry, 'up', '--help'], options, (error, stdout, stderr) => {
        // An empty script also exits with 0.
        if (!error) return resolve(stdout ? undefined : `${this.entry} does nothing.`);
        resolve(oneLine(/^\w*Error\b.*/m.exec(stderr)?.[0] ?? (stderr || error.message), 300));
      });
    });
  }
}

function versionOrAbsence(file: string): string {
  try {
    const stats = stat(file);
    return stats ? exactVersionOf(stats) : 'absent';
  } catch {
    // A fault of the disk is no upgrade, but nothing could be started from there either.
    return 'unreadable';
  }
}

/** This daemon starts nothing more, so the task cannot go round. */
const NO_ATTEMPT_SPENT = { end: 'stopped', isPlanned: true } as const;

/** A run calls `intray` from the package, so one that fails during an upgrade may not be at fault. */
export function sparingAttempts(installation: Installation, perform: Perform): Perform {
  return async (job, signal) => {
    try {
      const result = await perform(job, signal);
      const isSuspect = result.end === 'failed' && !result.final && installation.hasChanged();
      // A second run would drop the reason that this one gave, and do its work twice.
      return isSuspect && !hasSaidWhyUnfinished(job) ? NO_ATTEMPT_SPENT : result;
    } catch (error) {
      if (installation.hasChanged()) return NO_ATTEMPT_SPENT;
      throw error;
    }
  };
}

const cannotStart = defineProblem<{ cause: string }>('upgrade', {
  en: ({ cause }) => ({
    text: `The intray that is now installed cannot start, so no task is run. ${cause}`,
    remedy: 'install intray again; the office then goes on by itself',
  }),
  ja: '更新された intray が起動できないため、タスクを止めています。',
});

/** Resolves once other code is installed and can start, and the daemon's runs have ended; or once it is stopping. */
export async function untilUpgraded(daemon: Daemon, installation: Installation): Promise<void> {
  while (!installation.hasChanged()) {
    await sleep(SECOND);
    if (daemon.isStopping) return;
  }
  daemon.log.info("intray's files have changed. Runs under way may finish, and then this daemon restarts.");
  for (let version = '', since = 0, tryAt = 0, logged = ''; !daemon.isStopping; await sleep(SECOND / 4)) {
    const now = performance.now();
    if (version !== installation.version()) [version, since, tryAt] = [installation.version(), now, now + STILL_FOR_MS];
    if (now < tryAt || daemon.slots.running > 0 || daemon.scheduler.isBusy) continue;
    const problem = await installation.problem();
    if (version !== installation.version()) continue;
    if (!problem) return;
    tryAt = performance.now() + Math.min((now - since) / 2, LONGEST_REST_MS);
    const broken = cannotStart({}, { cause: problem }, { key: `upgrade.${version}` });
    if (logged !== problem) daemon.log.warn(`${inEnglish(broken).text} This daemon waits for one that can.`);
    logged = problem;
    if (now - since < TELL_AFTER_MS) continue;
    await notify(daemon.workplace, broken).catch((error: unknown) => daemon.errors.report('upgrade', error));
  }
}
