// Requests to the outside, through the proxy that the environment names. Node's own fetch ignores it.
import type { Dispatcher } from 'undici';
import { messageOf } from './errors.js';

export class TooLarge extends Error {}

/** `timeout` covers the body too. */
type Limits = { timeout: number; maxBytes?: number; signal?: AbortSignal };

/** Gives a response that has been read to its end. A failure's message is its first cause. */
export async function fetchWhole(url: string | URL, init: RequestInit, limits: Limits): Promise<Response> {
  const { timeout, maxBytes = Infinity, signal } = limits;
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(new Error('no answer in time'));
  const timer = setTimeout(abort, timeout);
  signal?.addEventListener('abort', abort);
  try {
    const response = await send(url, init, controller.signal);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) throw new TooLarge('it is too large');
      chunks.push(chunk);
    }
    return new Response(size > 0 ? Buffer.concat(chunks) : null, response);
  } catch (error) {
    throw error instanceof TooLarge ? error : new Error(firstCauseOf(error));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
    abort();
  }
}

/** Undefined when no proxy is set. Its connections end with `signal`, so that a stalled one keeps no process alive. */
export async function proxyDispatcher(signal: AbortSignal): Promise<Dispatcher | undefined> {
  const [httpProxy, httpsProxy] = [proxyIn('http_proxy'), proxyIn('https_proxy')];
  if (!httpProxy && !httpsProxy) return undefined;
  const { EnvHttpProxyAgent } = await import('undici');
  const connect: object = { signal };
  return new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy: variable('no_proxy'), connect, proxyTls: connect });
}

export function firstCauseOf(error: unknown): string {
  const isWrapper = error instanceof Error && error.cause instanceof Error;
  return isWrapper ? firstCauseOf(error.cause) : messageOf(error) || 'the connection failed';
}

async function send(url: string | URL, init: RequestInit, signal: AbortSignal): Promise<Response> {
  const dispatcher = await proxyDispatcher(signal);
  if (!dispatcher) return fetch(url, { ...init, signal });
  // A dispatcher works only with the fetch of its own undici, which in turn does not know Node's FormData.
  const undici = await import('undici');
  const request = new Request(url, { ...init, signal: null });
  const { method, redirect } = request;
  const body = request.body && (await request.arrayBuffer());
  const headers = [...request.headers];
  return (await undici.fetch(url, { method, redirect, headers, body, signal, dispatcher })) as unknown as Response;
}

/** As in curl, lower case wins and an empty value is none. */
function variable(name: string): string {
  return process.env[name]?.trim() || process.env[name.toUpperCase()]?.trim() || '';
}

function proxyIn(name: string): string {
  const typed = variable(name);
  const url = typed === '' || typed.includes('://') ? typed : `http://${typed}`;
  if (url === '' || (/^(https?|socks5?):/i.test(url) && URL.canParse(url))) return url;
  // The value may hold a password, so it is not shown.
  throw new Error(`${name.toUpperCase()} is not an address such as http://proxy.example.com:8080`);
}
