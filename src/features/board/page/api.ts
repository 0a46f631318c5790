import type { InputOf, OutputOf } from '../../../ops/base/operation.js';
import type { Offered } from '../offered.js';

export type Name = keyof Offered;
export type In<N extends Name> = InputOf<Offered[N]>;
export type Out<N extends Name> = OutputOf<Offered[N]>;

export class Locked extends Error {}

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

export function call<N extends Name>(name: N, input: In<N>, signal?: AbortSignal): Promise<Out<N>> {
  return request(name, { method: 'POST', body: JSON.stringify(input), signal });
}

export async function request<T>(path: string, init: RequestInit): Promise<T> {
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
