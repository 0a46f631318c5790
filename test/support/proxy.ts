import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { onTestFinished } from 'vitest';
import { temporaryDirectory } from './office.js';

export const hasOpenssl = spawnSync('openssl', ['version']).status === 0;

export async function listen(server) {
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
export async function behindProxy(port) {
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
