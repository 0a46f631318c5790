// What is worked out for a CLI in a sandbox, and what is read back from there. No CLI is started.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import type { CliStart } from '../../src/runners/agent/cli.js';
import { Watch } from '../../src/runners/agent/watch.js';
import { costReader } from '../../src/runners/claude-transcript.js';
import { Rollout } from '../../src/runners/codex-rollout.js';
import { agentClis } from '../../src/runners/table.js';
import { Secrets } from '../../src/sys/secrets/mask.js';
import { folder, sh, specFor } from './scene.js';

const SESSION = '00000000-0000-7000-8000-000000000000';
const RECORD = `
{"type":"cost-state","totalCostUSD":2}
{"type":"response_item","payload":{"role":"user","content":[{"text":"<instructions version=\\"v1\\">"}]}}
`;

test.runIf(process.platform === 'linux').for([
  ['an ordinary file', 'cp outside/$name $day/', true],
  ['a named pipe', 'mkfifo $day/$name', false],
  ['a link', 'ln -s $PWD/outside/$name $day/', false],
  ['a linked folder', 'rmdir $day; ln -s $PWD/outside $day', false],
  ['an endless file', 'cp outside/$name $day/; truncate -s 100G $day/$name', false],
] as const)("whether a conversation's record is read if it is %s", ([, plant, isRead]) => {
  const root = folder();
  sh(root, 'mkdir -p outside claude/project codex/1970/01/01');
  fs.writeFileSync(path.join(root, 'outside', `${SESSION}.jsonl`), RECORD);
  for (const day of ['claude/project', 'codex/1970/01/01']) sh(root, `name=${SESSION}.jsonl day=${day}; ${plant}`);
  const spec: CliStart = { ...specFor(root), program: '', secrets: new Secrets() };
  expect(costReader({ ...spec, records: path.join(root, 'claude') })(SESSION)).toBe(isRead ? 2 : 0);
  const watch = new Watch(spec, '', () => {});
  const rollout = new Rollout({ ...spec, records: path.join(root, 'codex'), session: SESSION }, watch);
  watch.close();
  expect(rollout.instructionsVersion).toBe(isRead ? 'v1' : undefined);
});

async function needsOf(agent: keyof typeof agentClis, script: string, more: object = {}) {
  const home = folder();
  sh(home, `mkdir -p .claude .codex .config/opencode work/.claude; ${script}`);
  const spec = specFor(path.join(home, 'work'), { env: { HOME: home, ...more } });
  const payer = await agentClis[agent].payer(spec.env, spec, async () => true);
  const needs = agentClis[agent].inSandbox(spec, payer, { home, store: path.join(home, 'store') });
  const shown = needs.mounts.filter(({ access }) => access !== 'fresh').map((mount) => mount.path.replace(home, '~'));
  return { ...needs, shown };
}

test("a cloud's files are shown only to its users, and not at the wish of the working directory", async () => {
  const shown = async (script: string, env?: object) => (await needsOf('claude', script, env)).shown;
  expect(await shown('', { CLAUDE_CODE_USE_VERTEX: '1' })).toEqual([
    '~/.config/gcloud/application_default_credentials.json',
  ]);
  expect(await shown('', { CLAUDE_CODE_USE_BEDROCK: '1', AWS_BEARER_TOKEN_BEDROCK: 'k' })).toEqual(['~/.aws/config']);
  expect(await shown('', { CLAUDE_CODE_USE_FOUNDRY: '1' })).toContain('~/.azure/msal_token_cache.json');
  expect(await shown(`echo '{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}' > work/.claude/settings.json`)).toEqual([]);
  expect(await shown('mkfifo work/.claude/settings.json')).toEqual([]);
});

test('a Codex login in a keyring needs one in a file beside it', async () => {
  const keyring = `echo 'cli_auth_credentials_store = "keyring"' > .codex/config.toml`;
  expect((await needsOf('codex', keyring)).obstacle).toContain('codex login -c cli_auth_credentials_store=file');
  expect((await needsOf('codex', `${keyring}; echo '{"tokens":{}}' > .codex/auth.json`)).obstacle).toBeUndefined();
});

test("opencode's settings are filtered, with the files that they name read outside", async () => {
  const provider = '{"own": {"options": {"baseURL": "http://host/*x*/", "apiKey": "{file:~/key}",}}}';
  const settings = `{ /* Mine. */ "plugin": ["p"], "provider": ${provider} }`;
  const { files } = await needsOf('opencode', `echo KEY > key; echo '${settings}' > .config/opencode/opencode.jsonc`);
  expect(files['config/opencode.json']).not.toHaveProperty('plugin');
  expect(files['config/opencode.json']).toHaveProperty('provider.own.options', {
    baseURL: 'http://host/*x*/',
    apiKey: 'KEY',
  });
});
