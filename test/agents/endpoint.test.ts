// Each CLI reaches its daemon, by tool and by shell, from a sandbox and from none.
import { once } from 'node:events';
import http from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { frontmatterOf } from '../support/office.js';
import { AGENTS, agentOffice, programs } from './harness.js';

/** Refuses every request, and notes whom it was for. */
async function refusingProxy() {
  const asked: string[] = [];
  const server = http.createServer((request, response) => {
    asked.push(request.url ?? '');
    response.writeHead(502).end();
  });
  server.on('connect', (request, socket) => {
    asked.push(request.url ?? '');
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, asked };
}

describe.each(AGENTS)('%s', (agent) => {
  test.for(['on', 'off'])('delegates and asks behind a proxy, with the sandbox %s', async (sandbox) => {
    // Codex's own sandbox would keep an unconfined shell from writing in the office.
    const args = agent === 'codex' ? ['--sandbox', 'danger-full-access'] : [];
    const boss = { runner: agent, program: programs[agent], sandbox, delegates_to: ['worker'], attempts: 1 };
    const { office, model } = await agentOffice({
      boss: sandbox === 'off' ? { ...boss, args } : boss,
      worker: { runner: 'none' },
    });
    const proxy = await refusingProxy();
    Object.assign(office.env, { HTTP_PROXY: proxy.url, http_proxy: proxy.url, NO_PROXY: 'example.com' });
    const play = async (...steps) => {
      model.play([...steps, { text: 'Over to you.' }]);
      const id = await office.add('boss', 'Plan');
      await office.drain();
      const text = office.text('waiting', `${id}__`);
      expect(text, await office.run('logs', id)).toBeDefined();
      return { keys: frontmatterOf(text), log: await office.run('logs', id) };
    };

    const delegated = await play(
      { mcp: 'delegate', input: { role: 'worker', title: 'By tool' } },
      { shell: 'intray delegate worker "By shell"; echo "pass: $INTRAY_PASS"' },
    );
    const titles = (await office.json('ls', '--role', 'worker')).map(({ title }) => title);
    expect(titles.sort(), delegated.log).toEqual(['By shell', 'By tool']);
    expect(delegated.log).toContain("pass: [run's token removed]");

    const asked = await play({ mcp: 'ask', input: { question: 'By tool?' } }, { shell: 'intray ask "By shell?"' });
    expect(asked.keys.asked).toMatch(/By tool\?\s+By shell\?/);
    expect(proxy.asked.filter((url) => url.includes('127.0.0.1'))).toEqual([]);
  });
});
