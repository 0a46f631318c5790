// A provider's token service on loopback. Each refresh token works once, as the real ones do.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { TestContext } from 'vitest';

const base64 = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
const jwt = (claims: object, signature: string) => `${base64({ alg: 'none' })}.${base64(claims)}.${signature}`;
const ACCOUNT = {
  'https://api.openai.com/auth': { chatgpt_plan_type: 'plus', chatgpt_user_id: 'user', chatgpt_account_id: 'account' },
};
export const ID_TOKEN = jwt(ACCOUNT, 'x');

export type Tokens = { access: string; refresh: string; expiresAt: number };

export function tokensOf(count: number, expiresAt: number): Tokens {
  const access = jwt({ ...ACCOUNT, exp: Math.floor(expiresAt / 1000) }, `ACCESS${count}`);
  return { access, refresh: `REFRESH-TOKEN-${count}`, expiresAt };
}

export async function startTokenServer(context: TestContext, folder: string) {
  const issued: Tokens[] = [];
  /** The refresh tokens that it was sent. */
  const spent: string[] = [];
  function issue(lastsMs = 3600_000): Tokens {
    const [expiresAt, count] = [Date.now() + lastsMs, issued.length + 1];
    issued.push(tokensOf(count, expiresAt));
    return issued.at(-1) as Tokens;
  }
  const answer: http.RequestListener = async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    const send = (status: number, data: object) =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(data));
    if (!request.url?.endsWith('/oauth/token')) return send(404, {});
    const given = /REFRESH-TOKEN-\d+/.exec(body)?.[0];
    if (given) spent.push(given);
    if (given !== issued.at(-1)?.refresh) return send(400, { error: 'invalid_grant' });
    const { access, refresh } = issue();
    send(200, {
      access_token: access,
      refresh_token: refresh,
      id_token: ID_TOKEN,
      expires_in: 3600,
      scope: SCOPES.join(' '),
    });
  };

  // Claude Code takes no other address for it, so it also poses as its proxy. It forwards nothing.
  const [key, cert] = [path.join(folder, 'key.pem'), path.join(folder, 'cert.pem')];
  const names = 'subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com';
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test'.split(' ');
  execFileSync('openssl', [...request, '-addext', names, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const secure = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, answer);
  const server = http.createServer(answer).on('connect', (_, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  context.onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = {
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
    NODE_EXTRA_CA_CERTS: cert,
    CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/oauth/token`,
  };
  return { env, issue, issued, spent };
}

export const SCOPES = ['user:inference', 'user:profile'];
