import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Scene } from '../batch/scene.js';
import { temporaryDirectory, until } from '../support/office.js';
import { end, scene } from './scene.js';

async function listen(server) {
  const sockets = new Set<net.Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** An https `origin` that hangs up on everyone. Only through the proxy does it lead to the plain server on `port`. */
async function behindProxy(port) {
  const [key, cert] = ['key', 'cert'].map((name) => `${temporaryDirectory()}/${name}.pem`);
  const subject = '-subj /CN=loopback -addext subjectAltName=IP:127.0.0.1';
  const make = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 ${subject}`.split(' ');
  execFileSync('openssl', [...make, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const host = await listen(net.createServer((socket) => socket.destroy()));
  const state = { tunnels: 0, isStalled: false, pipes: [] };
  const proxy = http.createServer().on('connect', (request, socket) => {
    state.tunnels++;
    if (state.isStalled) return;
    const isKnown = request.url === host && request.headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}`;
    if (!isKnown) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const outer = new tls.TLSSocket(socket, { isServer: true, key: fs.readFileSync(key), cert: fs.readFileSync(cert) });
    const inner = net.connect(port, '127.0.0.1');
    outer.on('error', () => inner.destroy()).pipe(inner);
    inner.on('error', () => outer.destroy()).pipe(outer);
    state.pipes.push(inner);
  });
  const address = await listen(proxy);
  return {
    state,
    address,
    origin: `https://${host}`,
    env: { HTTPS_PROXY: `http://me:p%40ss@${address}`, NODE_EXTRA_CA_CERTS: cert },
  };
}

async function proxiedScene(roles) {
  const made = await scene(roles);
  const proxy = await behindProxy(Number(new URL(made.slack.origin).port));
  made.slack.origin = proxy.origin;
  Object.assign(made.office.env, made.slack.env, proxy.env);
  return { ...made, proxy };
}

describe.runIf(spawnSync('openssl', ['version']).status === 0)('behind a proxy', () => {
  test('calls, the socket, downloads and uploads all go through it', async () => {
    const { slack, connect, archived, proxy } = await proxiedScene({
      orchestrator: `cat "$(grep -o '/.*notes.txt')"; seq 9000`,
    });
    const daemon = await connect();
    slack.askToReconnect();
    await until(() => slack.calls.filter(({ method }) => method === 'apps.connections.open').length > 1);
    slack.mention('Count', { files: [slack.file('notes.txt', 'from the file\n')] });
    await archived(1);
    const [upload] = slack.posts().filter(({ files }) => files);
    expect(slack.files.get(upload.files[0].id).content).toMatch(/from the file[\s\S]*\n9000/);
    // From here on it passes nothing, and closes nothing.
    proxy.state.isStalled = true;
    for (const inner of proxy.state.pipes) inner.unpipe();
    expect(await end(daemon)).toMatchObject({ code: 0 });
  });

  test('"slack check" and doctor read the variables as people set them, and never show the password', async () => {
    const { office, proxy } = await proxiedScene({ orchestrator: {} });
    const { HTTPS_PROXY } = proxy.env;
    expect((await office.try('doctor')).stdout).toContain('Both tokens work');
    for (const [env, said, isUsed] of [
      [{ HTTPS_PROXY: '', https_proxy: HTTPS_PROXY }, 'Both tokens work', true],
      [{ https_proxy: '', HTTPS_PROXY: HTTPS_PROXY.replace('http://', ' ') }, 'Both tokens work', true],
      [{ NO_PROXY: 'example.com' }, 'Both tokens work', true],
      [{ no_proxy: '', NO_PROXY: 'example.com, 127.0.0.1' }, 'cannot be reached', false],
      [{ HTTPS_PROXY: `http://me:p%40ssword@${proxy.address}` }, 'Proxy response (403)', true],
      [{ HTTPS_PROXY: 'http://me:p%40ss@:x' }, 'HTTPS_PROXY is not an address', false],
    ]) {
      const before = proxy.state.tunnels;
      const { stdout, stderr } = await office.start(['slack', 'check'], { env }).ended;
      expect([stdout, proxy.state.tunnels > before]).toEqual([expect.stringContaining(said), isUsed]);
      expect(stdout + stderr).not.toMatch(/p(%40|@)ss/);
    }
  });

  test('a search of Jira goes through it', async () => {
    const jira = await listen(http.createServer((_, response) => response.end('{"issues":[{"key":"APP-1"}]}')));
    const proxy = await behindProxy(Number(jira.split(':')[1]));
    const batch = new Scene();
    Object.assign(batch.env, proxy.env, { JIRA_URL: proxy.origin, JIRA_TOKEN: 'token' });
    expect(await batch.batch('create', '--jira-project', 'APP')).toMatchObject({ code: 0 });
    expect(batch.tasks).toEqual([{ url: `${proxy.origin}/browse/APP-1` }]);
  });
});
