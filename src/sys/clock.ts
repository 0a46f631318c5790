export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Resolves after `ms`, or early when `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, ms);
    signal?.addEventListener('abort', finish);
  });
}

/** Waits for `promise`, but no longer than `ms`. */
export async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** Lets timers and I/O run in the middle of a long loop. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

export type AwakeTimer = { restart(): void; cancel(): void };

/** A timeout that counts in short steps, so that time spent asleep, frozen or stopped is left out. */
export function awakeTimer(ms: number, onExpiry: () => void): AwakeTimer {
  const step = Math.min(SECOND / 2, ms / 4);
  let stepsLeft = 0;
  const restart = (): void => {
    stepsLeft = Math.ceil(ms / step);
  };
  const interval = setInterval(() => {
    if (--stepsLeft > 0) return;
    clearInterval(interval);
    onExpiry();
  }, step);
  restart();
  return { restart, cancel: () => clearInterval(interval) };
}

/** More than the clocks of two machines, or one that NTP has stepped, usually differ by. */
const SLACK_MS = 5 * MINUTE;

/** Whether something is said to have happened at a time that is yet to come. */
export function isFromWrongClock(time: number, now: number): boolean {
  return time > now + SLACK_MS;
}

/** Runs `work` with a signal that also aborts after `ms` awake. It has `timedOut` only if `signal` did not abort. */
export async function withTimeLimit<T>(
  ms: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<{ value: T; timedOut: boolean }> {
  // Not AbortSignal.any, which leaves something behind on a signal that lives as long as a daemon.
  const limited = new AbortController();
  const stop = (): void => limited.abort();
  const timer = awakeTimer(ms, stop);
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  try {
    const value = await work(limited.signal);
    return { value, timedOut: limited.signal.aborted && !signal?.aborted };
  } finally {
    timer.cancel();
    signal?.removeEventListener('abort', stop);
  }
}
