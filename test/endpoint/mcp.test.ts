// A stand-in for an agent's CLI hands its environment to the test, which then calls the daemon as that run.
import fs from 'node:fs';
import http from 'node:http';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { frontmatterOf, TestOffice, until } from '../support/office.js';

const STAND_IN = `#!/bin/sh
[ "$1" = -p ] || exit 1
cd "$INTRAY_OFFICE"
echo "$@" > "args-$INTRAY_ROLE"
echo "my token is $INTRAY_PASS"
echo "$INTRAY_DAEMON $INTRAY_PASS $NO_PROXY $no_proxy" > "draft-$INTRAY_ROLE" && mv "draft-$INTRAY_ROLE" "told-$INTRAY_ROLE"
until [ -e "gate-$INTRAY_ROLE" ]; do sleep 0.02; done
echo '{"type":"result","subtype":"success","result":"Done."}'
`;

async function scene() {
  const agent = { runner: 'claude', program: './cli' };
  const office = new TestOffice({ boss: { ...agent, delegates_to: ['clerk'] }, dev: agent, clerk: { runner: 'none' } });
  fs.writeFileSync(office.path('cli'), STAND_IN, { mode: 0o755 });
  office.env = { NO_PROXY: 'example.com' };
  const daemon = await office.up();
  async function run(role: string) {
    const id = await office.add(role, 'Work');
    const [url, token, ...noProxy] = (await until(() => office.read(`told-${role}`))).trim().split(' ');
    return { id, url, token, noProxy };
  }
  return { office, daemon, run };
}

async function connect({ url, token }, options = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  onTestFinished(() => client.close());
  return { client, names: (await client.listTools()).tools.map(({ name }) => name) };
}

function post({ url, token }, body: unknown, headers = {}): Promise<{ status?: number; text: string }> {
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', headers: { Authorization: `Bearer ${token}`, ...headers } };
    http
      .request(`${url}/call`, options, async (response) =>
        resolve({ status: response.statusCode, text: (await response.toArray()).join('') }),
      )
      .on('error', reject)
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}

const LS = { operation: 'ls' };

test("each run has its role's tools, by a token that is its own and ends with it", async () => {
  const { office, run } = await scene();
  const [boss, dev] = [await run('boss'), await run('dev')];
  const [asBoss, asDev] = [await connect(boss), await connect(dev, { versionNegotiation: { mode: 'auto' } })];
  const looking = 'check events handoff_brief handoff_graph handoff_ls handoff_show logs ls show status usage';
  // The daemon does these outside the sandbox. One that is added here must trust no path or folder of the run's.
  expect(asDev.names.sort()).toEqual(`${looking} ask fail handoff_send remember`.split(' ').sort());
  expect(asBoss.names.sort()).toEqual([...asDev.names, 'amend', 'cancel', 'curate', 'delegate'].sort());
  expect(boss.noProxy).toEqual(['example.com,127.0.0.1', 'example.com,127.0.0.1']);
  expect(office.read('args-boss')).toContain(boss.url);
  expect(office.read('args-boss')).not.toContain(boss.token);
  expect((await post({ ...boss, token: dev.token }, LS)).status).toBe(403);

  const wrong = await asBoss.client.callTool({ name: 'delegate', arguments: { role: 'clerc', title: 'Part' } });
  expect(wrong).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('Did you mean "clerk"?') }] });
  await asBoss.client.callTool({ name: 'delegate', arguments: { role: 'clerk', title: `Use ${boss.token}` } });
  await asDev.client.callTool({ name: 'ask', arguments: { question: 'Which?' } });
  office.open('boss');
  expect(frontmatterOf(await office.reaches('inbox', 'clerk')).title).toBe("Use [run's token removed]");
  await expect(post(boss, LS)).rejects.toThrow('ECONNREFUSED');
  expect(await office.run('logs', boss.id)).toContain("my token is [run's token removed]");
  office.open('dev');
  expect(frontmatterOf(await office.reaches('waiting', dev.id)).asked).toBe('Which?');
});

test("it refuses web pages, what is too large or malformed, a person's operations, and a run whose desk is lost", async () => {
  const { office, daemon, run } = await scene();
  const dev = await run('dev');
  const statusOf = async (...given: [unknown, object?]) => (await post(dev, ...given)).status;
  expect(await statusOf(LS, { Authorization: '' })).toBe(403);
  expect(await statusOf(LS, { Origin: 'https://example.com' })).toBe(403);
  expect(await statusOf(LS, { Host: `example.com:${new URL(dev.url).port}` })).toBe(403);
  expect(await statusOf({ operation: 'ask', input: { question: 'x'.repeat(13 * 2 ** 20) } })).toBe(413);
  expect(await statusOf('{')).toBe(400);
  for (const operation of ['approve', 'merge', 'done', 'init', 'handoff_waive', 'kick', 'constructor', undefined])
    expect((await post(dev, { operation, input: { id: dev.id } })).text).toContain('may not use');
  const notItsLog = { operation: 'log_part', input: { id: dev.id, file: office.path('cli'), offset: 0 } };
  expect(JSON.parse((await post(dev, notItsLog)).text).output).toEqual({ base64: '' });
  expect((await post(dev, LS)).text).toContain(dev.id);

  // While it is stopped, the daemon cannot end the run ahead of the request.
  daemon.child.kill('SIGSTOP');
  const [desk] = fs.readdirSync(office.path('_shared/.run/desks')).filter((name) => name.startsWith(`${daemon.pid}-`));
  fs.rmSync(office.path('_shared/.run/desks', desk, 'tmp'), { recursive: true });
  const late = post(dev, LS).then(({ text }) => text, String);
  daemon.child.kill('SIGCONT');
  expect(await late).toMatch(/no longer holds its task|ECONN|hang up/);
});
