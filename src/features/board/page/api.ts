// Calls to the board's server, and keeping what is on the page up to date.

import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { InputOf, OutputOf } from '../../../ops/base/operation.js';
import { SECOND, sleep } from '../../../sys/clock.js';
import type { Offered } from '../app.js';
import type { BoardSnapshot } from '../feed.js';

type OperationName = keyof Offered;
export type CallInput<N extends OperationName> = InputOf<Offered[N]>;
type CallOutput<N extends OperationName> = OutputOf<Offered[N]>;

class Locked extends Error {}

/** From the link, until the board has accepted or refused it: an old link must not lock out a browser that is in. */
let untried: string | null = null;

/** The token moves out of the address, so that a copied link or a screenshot gives nothing away. */
export function takeTokenFromLink(): void {
  const token = new URLSearchParams(location.search).get('token');
  if (token === null) return;
  // Anything else could not be sent in a header.
  if (/^[!-~]+$/.test(token)) untried = token;
  history.replaceState(null, '', location.pathname + location.hash);
}

export function call<N extends OperationName>(
  name: N,
  input: CallInput<N>,
  signal?: AbortSignal,
): Promise<CallOutput<N>> {
  return request(name, { method: 'POST', body: JSON.stringify(input), signal });
}

async function request<T>(path: string, init: RequestInit): Promise<T> {
  const tried = untried;
  const headers = { Authorization: `Bearer ${tried ?? localStorage.getItem('token')}` };
  const response = await fetch(`api/${path}`, { ...init, headers }).catch(() => {
    throw new Error('The board cannot be reached. Is "intray board" still running?');
  });
  if (tried && (response.ok || response.status === 401)) {
    untried = null;
    if (!response.ok) return request(path, init);
    localStorage.setItem('token', tried);
  }
  if (response.ok) return response.json();
  const { error = `The board answered ${response.status}.` } = await response.json().catch(() => ({}));
  throw response.status === 401 ? new Locked(error) : new Error(error);
}

export type Live = Partial<BoardSnapshot> & { link: 'connecting' | 'live' | 'lost' | 'locked'; problem?: string };

/** Changes whenever the office does. */
export const Version = createContext('');

/** The server's clock less the browser's: a VM's may be well off. */
let skew = 0;

/** The server holds each request until something changes. A browser allows few at once, so a hidden tab holds none. */
export async function follow(show: (update: (before: Live) => Live) => void): Promise<void> {
  let visibility = new AbortController();
  document.addEventListener('visibilitychange', () => visibility.abort());
  for (let seen = ''; ; visibility = new AbortController()) {
    const signal = AbortSignal.any([visibility.signal, AbortSignal.timeout(30 * SECOND)]);
    try {
      const path = `overview?after=${document.hidden ? '' : seen}`;
      const { version, overview, now } = await request<BoardSnapshot & { now: number }>(path, { signal });
      [seen, skew] = [version, now - Date.now()];
      show(() => ({ link: 'live', version, overview }));
      if (document.hidden) await sleep(5 * SECOND, visibility.signal);
    } catch (error) {
      if (visibility.signal.aborted) continue;
      seen = '';
      const problem = (error as Error).message;
      show((before) => (error instanceof Locked ? { link: 'locked' } : { ...before, link: 'lost', problem }));
      await sleep(SECOND, visibility.signal);
    }
  }
}

type Read<T> = { value?: T; error?: string };

/** `on` is by default the office's version. */
export type Renewal = { every?: number; on?: string };

/** Reads again when `on` changes, and also `every` so often. The last value stays up meanwhile. */
export function useRead<N extends OperationName>(
  name: N,
  input: CallInput<N>,
  renewal: Renewal = {},
): Read<CallOutput<N>> {
  const [version, key] = [useContext(Version), JSON.stringify(input)];
  const { every = 10 * SECOND, on = version } = renewal;
  const [read, setRead] = useState<Read<CallOutput<N>> & { key: string }>({ key });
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
