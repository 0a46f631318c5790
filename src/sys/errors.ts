import { shellQuote } from './text.js';

/** An expected failure, whose message is for the user. Commands exit 1. */
export class Refusal extends Error {
  readonly exitCode: number = 1;
}

/** Wrong usage or settings. Commands exit 2. */
export class UsageError extends Refusal {
  override readonly exitCode: number = 2;
}

/** The machine cannot do any such work just now, so it is no fault of the task. */
export class MachineFault extends Refusal {}

export const NO_ROOM: string[] = ['ENOSPC', 'EDQUOT'];

/** What a write that is not worth a run's result may fail with. */
export const DISK_TROUBLE: string[] = [...NO_ROOM, 'EIO'];

export const NOT_ALLOWED: string[] = ['EACCES', 'EPERM'];

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const shared = /^.*\/_shared(?=\/\.(?:state|run)(?:\/|$))/s.exec((error as NodeJS.ErrnoException).path ?? '')?.[0];
  if (!shared || !hasCode(error, 'EACCES')) return error.message;
  return `${error.message}. If another user made it, take it back: sudo chown -R "$USER" ${shellQuote(shared)}`;
}

/** For a terminal. What nobody expected comes with its stack. */
export function describeError(error: unknown): string {
  const isExpected = error instanceof Refusal || (error as NodeJS.ErrnoException).syscall !== undefined;
  return isExpected ? messageOf(error) : String((error as Error).stack ?? error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes(codeOf(error) ?? '');
}

/** Node has no name for ESTALE and EDQUOT: it calls them "Unknown system error -116" and the like. */
function codeOf(error: unknown): string | undefined {
  const { code, errno } = (error ?? {}) as NodeJS.ErrnoException;
  if (errno === undefined || !/^unknown/i.test(code ?? '')) return code;
  const names = Object.entries(process.getBuiltinModule('node:os').constants.errno);
  return names.find(([, number]) => number === -errno)?.[0] ?? code;
}

/** Runs `action`, and gives undefined when it fails with one of the system's error `codes`. */
export function tolerating<T>(codes: string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

/** A file that intray cannot use. The message gives the cause and the remedy. */
export class BadFile extends UsageError {}

/** A link that leads round in a circle leads nowhere, like one that dangles. */
export const GONE: string[] = ['ENOENT', 'ENOTDIR', 'ELOOP'];
