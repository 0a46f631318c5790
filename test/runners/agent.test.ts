import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineReader } from '../../src/runners/agent/lines.js';
import { endOf, resetTime } from '../../src/runners/agent/refusals.js';
import { logTextOf } from '../../src/runners/runner.js';
import { agentEnvironment, runners } from '../../src/runners/table.js';
import { folder, never, specFor } from './scene.js';

test("an agent gets its own CLI's login and the named variables, and never an office token", () => {
  const names = 'PATH LC_ALL https_proxy ANTHROPIC_API_KEY OPENAI_API_KEY GH_TOKEN AWS_SECRET_ACCESS_KEY CLAUDECODE';
  const source = Object.fromEntries(
    `${names} SLACK_BOT_TOKEN INTRAY_BOARD_TOKEN`.split(' ').map((name) => [name, '1']),
  );
  const passed = (...args: Parameters<typeof agentEnvironment>) => Object.keys(agentEnvironment(...args)).join(' ');
  expect(passed('claude', [], source)).toBe('PATH LC_ALL https_proxy ANTHROPIC_API_KEY');
  expect(passed('codex', ['GH_TOKEN', 'SLACK_BOT_TOKEN', 'INTRAY_BOARD_TOKEN'], source)).toBe(
    'PATH LC_ALL https_proxy OPENAI_API_KEY GH_TOKEN',
  );
  expect(passed('claude', [], { ...source, CLAUDE_CODE_USE_BEDROCK: '1' })).toContain('AWS_SECRET_ACCESS_KEY');
});

test.each([
  ['try again at 5:40 PM.', '2027-01-01T08:41:00Z'],
  ['try again at 12:05 AM.', '2027-01-01T15:06:00Z'],
  ['try again at Jan 4th, 2027 5:40 AM.', '2027-01-03T20:41:00Z'],
  ['try again in 2 days 17 hours 14 minutes.', '2027-01-03T20:14:00Z'],
  ['It will reset in 3 hours, 5 minutes. To continue, pay.', '2027-01-01T06:05:00Z'],
  ['try again later.', undefined],
])('reads the reset time from "%s"', (text, time) => {
  expect(resetTime(text, 'Asia/Tokyo', Date.parse('2027-01-01T03:00:00Z'))).toBe(time && Date.parse(time));
});

test('tells a refused account from a failed request', () => {
  const kind = (message: string, status?: number) => {
    const end = endOf('CLI', { message, status });
    return end.end === 'limited' ? end.limit : end.end;
  };
  expect(kind('Quota exceeded. Check your plan and billing details.')).toBe('usage');
  expect(kind('Your credit balance is too low', 400)).toBe('usage');
  expect(kind('Your access token could not be refreshed. Please sign in again.')).toBe('login');
  expect(kind('This organization has been disabled.', 400)).toBe('login');
  expect(kind('prompt is too long: over the context limit', 400)).toBe('failed');
});

test.each([
  ['claude', '.claude/settings.json', '{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}', 'AWS_PROFILE'],
  ['claude', '.claude/settings.json', '\ufeff{"env":{"CLAUDE_CODE_USE_VERTEX":true}}\r\n', 'GOOGLE_CLOUD_PROJECT'],
  ['claude', 'app/.claude/settings.local.json', '{"env":{"CLAUDE_CODE_USE_FOUNDRY":1}}', 'AZURE_CLIENT_ID'],
  ['claude', '.claude/settings.json', '{"env":{"CLAUDE_CODE_USE_BEDROCK":"0"}}', ''],
  ['claude', '.claude/settings.json', '{broken', ''],
  ['opencode', '.config/opencode/opencode.jsonc', '{ // work\n"model": "amazon-bedrock/x" }', 'AWS_PROFILE'],
  ['opencode', 'app/opencode.json', '{"provider":{"google-vertex-anthropic":{}}}', 'GOOGLE_CLOUD_PROJECT'],
  ['opencode', '.local/share/opencode/auth.json', '{"azure":{"type":"api"}}', 'AZURE_CLIENT_ID'],
  ['opencode', '.config/opencode/opencode.json', '{"disabled_providers":["azure"]}', ''],
  ['opencode', '.config/opencode/opencode.json', '{"model":"togetherai/x"}', 'TOGETHER_API_KEY'],
  ['opencode', '.config/opencode/opencode.json', '{"provider":{"p":{"options":{"apiKey":"{env:OWN}"}}}}', 'OWN'],
  ['opencode', 'app/opencode.json', '{"provider":{"p":{"options":{"apiKey":"{env:OWN}"}}}}', ''],
] as const)('%s, with %s holding %j, also gets "%s"', (agent, file, text, expected) => {
  const HOME = folder();
  fs.mkdirSync(path.dirname(path.join(HOME, file)), { recursive: true });
  fs.writeFileSync(path.join(HOME, file), text);
  const secrets = {
    AWS_PROFILE: '1',
    GOOGLE_CLOUD_PROJECT: '1',
    AZURE_CLIENT_ID: '1',
    TOGETHER_API_KEY: '1',
    OWN: '1',
  };
  const { HOME: _, ...passed } = agentEnvironment(agent, [], { HOME, ...secrets }, { cwd: path.join(HOME, 'app') });
  expect(Object.keys(passed).join()).toBe(expected);
});

test("the provider of a role's model keeps its variables under opencode", () => {
  const source = { HOME: folder(), AWS_PROFILE: 'work' };
  expect(agentEnvironment('opencode', [], source, { model: 'amazon-bedrock/x' })).toEqual(source);
  expect(agentEnvironment('opencode', [], source, { model: 'openai/x' })).toEqual({ HOME: source.HOME });
});

test.each([
  ['claude', `[ "$1" = --version ] && echo '2.1.99 (Claude Code)'`, '2.1.99'],
  ['claude', `echo '{"type":"system","subtype":"init","claude_code_version":"2.1.310"}'; sleep 60`, '2.1.310'],
  ['codex', `[ "$1" = --version ] && echo 'codex-cli 0.98.0'`, '0.98.0'],
  ['opencode', `[ "$1" = --version ] && echo 1.2.27`, '1.2.27'],
] as const)('a %s that is too old needs a person: %s', async (name, script, version) => {
  const root = folder();
  const program = path.join(root, 'cli');
  fs.writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  expect(await runners[name].run(specFor(root, { program, env: { HOME: root } }), never)).toMatchObject({
    end: 'limited',
    limit: 'login',
    cause: expect.stringContaining(`${version} is too old`),
  });
});

test.each(['sleep 60', 'kill -9 $$'])('a reply does not count if it is followed by %s', async (rest) => {
  const root = folder();
  const program = path.join(root, 'cli');
  const result = '{"type":"result","subtype":"success","result":"I will check later."}';
  fs.writeFileSync(program, `#!/bin/sh\necho '${result}'; ${rest}\n`, { mode: 0o755 });
  const end = await runners.claude.run(specFor(root, { program, env: { HOME: root }, silenceMs: 3000 }), never);
  expect(end).toMatchObject({ end: 'failed', noAnswer: true });
});

test('lines come out whole wherever the bytes are cut', () => {
  const lines = fc.array(fc.string({ unit: 'grapheme' }).map((text) => `{${text}`));
  const property = fc.property(lines, fc.integer({ min: 1, max: 9 }), (sent, size) => {
    const got: string[] = [];
    const reader = lineReader((line) => got.push(line));
    const bytes = Buffer.from(sent.join('\n'));
    for (let at = 0; at < bytes.length; at += size) reader.write(bytes.subarray(at, at + size));
    reader.end();
    expect(got).toEqual(sent);
  });
  fc.assert(property, { seed: 1 });
});

test.each(['claude', 'opencode', 'codex'] as const)(
  '%s: a missing CLI needs a person, and a bare exit 0 is a failure',
  async (name) => {
    const root = folder();
    const program = path.join(root, 'cli');
    const run = () => runners[name].run(specFor(root, { program, env: { HOME: root } }), never);
    expect(await run()).toMatchObject({ end: 'limited', cause: expect.stringContaining('npm install -g') });
    fs.writeFileSync(program, `#!/bin/sh\necho '{"type":"new"}'; echo '{broken'; echo oops >&2\n`, { mode: 0o755 });
    expect(await run()).toMatchObject({
      end: 'failed',
      cause: expect.stringMatching(/code 0 before it had finished: oops/),
    });
  },
);

test('each kind of event has its form in the log', () => {
  expect(logTextOf({ type: 'words', text: '完了しました\n\n' })).toBe('完了しました\n');
  expect(logTextOf({ type: 'tool call', tool: 'Bash', input: { command: 'ls\npwd' } })).toBe('> Bash ls pwd\n');
  expect(logTextOf({ type: 'tool result', text: 'a\n'.repeat(14) })).toBe(`${'  a\n'.repeat(12)}  … 2 more lines\n`);
  expect(logTextOf({ type: 'tool result', text: '\n' })).toBeUndefined();
  expect(logTextOf({ type: 'note', text: '$ make' })).toBe('$ make\n');
  expect(logTextOf({ type: 'output', text: 'half a li' })).toBe('half a li');
  expect(logTextOf({ type: 'usage', usage: { tokens: 1 } })).toBeUndefined();
});

test('a refusal of what was sent is told from other failures', () => {
  expect(endOf('Codex', { message: 'No.', status: 413 })).toMatchObject({ badInput: true });
  expect(endOf('Codex', { message: 'Your input exceeds the context window' })).toMatchObject({ badInput: true });
  expect(endOf('Codex', { message: 'No such model', status: 404 })).toMatchObject({ end: 'failed', badInput: false });
});
