// Keeping what is on the page up to date.
import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { SECOND, sleep } from '../../../sys/clock.js';
import type { Snapshot } from '../feed.js';
import { call, type In, Locked, type Name, type Out, request } from './api.js';

export type Live = Partial<Snapshot> & { link: 'connecting' | 'live' | 'lost' | 'locked'; problem?: string };

/** Changes whenever the office does. */
export const Version = createContext('');

/** The server's clock less the browser's: a VM's may be well off. */
let skew = 0;

/** The server holds each request until something changes. A browser allows few at once, so a hidden tab holds none. */
export async function follow(show: (update: (before: Live) => Live) => void): Promise<void> {
  let turn = new AbortController();
  document.addEventListener('visibilitychange', () => turn.abort());
  for (let seen = ''; ; turn = new AbortController()) {
    const signal = AbortSignal.any([turn.signal, AbortSignal.timeout(30 * SECOND)]);
    try {
      const path = `overview?after=${document.hidden ? '' : seen}`;
      const { version, overview, now } = await request<Snapshot & { now: number }>(path, {
        signal,
      });
      [seen, skew] = [version, now - Date.now()];
      show(() => ({ link: 'live', version, overview }));
      if (document.hidden) await sleep(5 * SECOND, turn.signal);
    } catch (error) {
      if (turn.signal.aborted) continue;
      seen = '';
      const problem = (error as Error).message;
      show((before) => (error instanceof Locked ? { link: 'locked' } : { ...before, link: 'lost', problem }));
      await sleep(SECOND, turn.signal);
    }
  }
}

export type Read<T> = { value?: T; error?: string };

export type Renewal = { every?: number /** By default, the office's version. */; on?: string };

/** Reads again when `on` changes, and also `every` so often. The last value stays up meanwhile. */
export function useRead<N extends Name>(name: N, input: In<N>, renewal: Renewal = {}): Read<Out<N>> {
  const [version, key] = [useContext(Version), JSON.stringify(input)];
  const { every = 10 * SECOND, on = version } = renewal;
  const [read, setRead] = useState<Read<Out<N>> & { key: string }>({ key });
  const [pace] = useState({ every, rest: new AbortController() });
  pace.every = every;
  useEffect(() => pace.rest.abort(), [on, every]);
  useEffect(() => {
    const gone = new AbortController();
    void (async (): Promise<void> => {
      for (let isFirst = true; !gone.signal.aborted; isFirst = false) {
        pace.rest = new AbortController();
        const start = performance.now();
        if (isFirst || !document.hidden) {
          await call(name, input, gone.signal).then(
            (value) => setRead({ key, value }),
            ({ message }: Error) => gone.signal.aborted || setRead((before) => ({ ...before, error: message })),
          );
        }
        // A slow read is repeated less often, however busy the office.
        await sleep((performance.now() - start) * 4, gone.signal);
        await sleep(pace.every, AbortSignal.any([gone.signal, pace.rest.signal]));
      }
    })();
    return () => gone.abort();
  }, [key]);
  return read.key === key ? read : { error: read.error };
}

/** The time on the server, renewed this often. */
export function useNow(every: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || tick(Date.now()), every);
    return () => clearInterval(timer);
  }, [every]);
  return Date.now() + skew;
}
