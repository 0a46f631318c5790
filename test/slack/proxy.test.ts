import { describe, expect, test } from 'vitest';
import { until } from '../support/office.js';
import { behindProxy, hasOpenssl } from '../support/proxy.js';
import { end, scene } from './scene.js';

async function proxiedScene(roles) {
  const made = await scene(roles);
  const proxy = await behindProxy(Number(new URL(made.slack.origin).port));
  made.slack.origin = proxy.origin;
  Object.assign(made.office.env, made.slack.env, proxy.env);
  return { ...made, proxy };
}

describe.runIf(hasOpenssl)('behind a proxy', () => {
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
});
