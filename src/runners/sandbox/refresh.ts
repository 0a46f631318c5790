// Has the owner's own CLI refresh a login, outside any sandbox. Two refreshes at once would spend one refresh token
// twice, so they take turns by a lock beside the login, which the daemons of every office share.

import { MINUTE, SECOND, sleep } from '../../sys/clock.js';
import { hasCode } from '../../sys/errors.js';
import { type CliStart, outputOutside } from '../agent/cli.js';
import { jsonIn } from '../logins/login.js';
import type { LentLogin } from './needs.js';

/** The CLIs refresh only in a token's last five minutes. */
const BEFORE_EXPIRY_MS = 4 * MINUTE;
const LOCK_STALE_MS = 30 * SECOND;
const LOCK_POLL_MS = 100;

export function isDue(expiresAt: number | undefined): boolean {
  return expiresAt !== undefined && expiresAt - Date.now() < BEFORE_EXPIRY_MS;
}

/** Does nothing if the login is no longer `seen` when its turn comes. `signal` ends only the wait for that turn. */
export async function refresh(login: LentLogin, seen: string, spec: CliStart, signal: AbortSignal): Promise<void> {
  const release = await takeTurn(login.original, signal);
  if (!release) return;
  try {
    if (JSON.stringify(login.read(jsonIn(login.original)).copy) !== seen) return;
    // Stopped halfway, it could spend the refresh token and not save the next.
    await outputOutside(spec.env, [spec.program, ...login.refreshArgs], new AbortController().signal, MINUTE);
  } finally {
    await release().catch(() => {});
  }
}

async function takeTurn(file: string, signal: AbortSignal): Promise<(() => Promise<void>) | undefined> {
  const { lock } = await import('proper-lockfile');
  const options = { lockfilePath: `${file}.intray-lock`, realpath: false, stale: LOCK_STALE_MS, onCompromised() {} };
  while (!signal.aborted) {
    try {
      return await lock(file, options);
    } catch (error) {
      if (!hasCode(error, 'ELOCKED')) throw error;
      await sleep(LOCK_POLL_MS, signal);
    }
  }
  return undefined;
}
