// Gives a role's agent or command an address of its own at which it reaches its daemon, for as long as it runs.

import { isAgent } from '../office/role.js';
import { TOKEN_VARIABLE, URL_VARIABLE } from '../run/endpoint.js';
import type { Job, Layer } from '../run/job.js';
import type { Runner } from '../runners/runner.js';
import type { Environment } from '../sys/secrets/variables.js';
import type { Offer } from './server.js';

/** A command that is not confined works on the office's files itself, so its daemon need load no server. */
export const withEndpoint =
  (offer: Offer): Layer =>
  (next) =>
  (job, signal) =>
    isAgent(job.role) || job.supervision.sandbox
      ? next({ ...job, connect: (runner) => connected(runner, job, offer) }, signal)
      : next(job, signal);

function connected(runner: Runner, job: Job, offer: Offer): Runner {
  return {
    async run(spec, signal) {
      const { cwd, env, sandbox } = spec;
      const { url, token, close } = await (await import('./server.js')).openEndpoint(job, { cwd, env, sandbox }, offer);
      const told = { ...env, ...notByProxy(env, new URL(url).hostname), [URL_VARIABLE]: url, [TOKEN_VARIABLE]: token };
      const mcp = { name: 'intray', url: `${url}/mcp`, tokenVariable: TOKEN_VARIABLE };
      try {
        return await runner.run({ ...spec, env: told, mcp }, signal);
      } finally {
        await close();
      }
    },
  };
}

/** The CLIs would send even a request for this machine to a proxy, token and all. They differ in which name they read. */
function notByProxy({ NO_PROXY, no_proxy }: Environment, host: string): Environment {
  const extended = (hosts: string | undefined): string =>
    hosts?.trim() === '*' ? hosts : [hosts, host].filter(Boolean).join(',');
  return { NO_PROXY: extended(NO_PROXY || no_proxy), no_proxy: extended(no_proxy || NO_PROXY) };
}
