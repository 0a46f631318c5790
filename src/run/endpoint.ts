// How a run is told where its daemon listens.

import path from 'node:path';
import type { RunSpec } from '../runners/runner.js';
import type { Environment } from '../sys/secrets/variables.js';

/** Both are for one run, and end with it. */
export type Endpoint = { url: string; token: string };

export const ENDPOINT_HOST = '127.0.0.1';
export const URL_VARIABLE = 'INTRAY_DAEMON';
/** Codex keeps from its shell any variable with TOKEN, KEY or SECRET in its name. */
export const TOKEN_VARIABLE = 'INTRAY_PASS';
/** Set for every process of a confined run, to the office that is hidden from it. */
export const CONFINED_VARIABLE = 'INTRAY_CONFINED';

/** Only for the agent or command itself. A verify may execute what another role wrote, which must not act as this one. */
export function connected(spec: RunSpec, endpoint: Endpoint | undefined): RunSpec {
  if (!endpoint) return spec;
  const { url, token } = endpoint;
  const env = { ...spec.env, ...notByProxy(spec.env), [URL_VARIABLE]: url, [TOKEN_VARIABLE]: token };
  return { ...spec, env, mcp: { name: 'intray', url: `${url}/mcp`, tokenVariable: TOKEN_VARIABLE } };
}

/** The CLIs would send even a request for this machine to a proxy, token and all. They differ in which name they read. */
function notByProxy({ NO_PROXY, no_proxy }: Environment): Environment {
  const extended = (hosts: string | undefined): string =>
    hosts?.trim() === '*' ? hosts : [hosts, ENDPOINT_HOST].filter(Boolean).join(',');
  return { NO_PROXY: extended(NO_PROXY || no_proxy), no_proxy: extended(no_proxy || NO_PROXY) };
}

/** Whether this process is in a run's sandbox, and means the run's office rather than one that the run has made. */
export function needsDaemon(office: string | undefined): boolean {
  const { INTRAY_OFFICE = '', [CONFINED_VARIABLE]: hidden } = process.env;
  return !!hidden && path.resolve(office ?? INTRAY_OFFICE) === hidden;
}
