// The pinned CLIs, each with a throwaway HOME, a dummy login and a scripted model.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished, type TestContext } from 'vitest';
import { makeRepo } from '../runners/scene.js';
import { type RoleSpec, TestOffice } from '../support/office.js';
import { type ModelServer, type Script, type Step, startModel } from './model-server.js';

export const AGENTS = ['claude', 'opencode', 'codex'] as const;
export type Agent = (typeof AGENTS)[number];

const installed = (file: string): string => path.join(import.meta.dirname, 'node_modules', file);
const platform = `${process.platform}-${process.arch}`;

export const programs: Record<Agent, string> = {
  claude: installed(`@anthropic-ai/claude-code-${platform}/claude`),
  opencode: installed(`opencode-${platform}/bin/opencode`),
  codex: installed('@openai/codex/bin/codex.js'),
};

export type Stage = {
  /** A temporary folder, deleted after the test. */
  root: string;
  home: string;
  model: ModelServer;
  /** A whole environment, in which `claude`, `opencode` and `codex` are the pinned ones and use `model`. */
  env: Record<string, string>;
};

export async function stage(context: Pick<TestContext, 'onTestFinished'>, script?: Script): Promise<Stage> {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'intray-agents-')));
  const [home, bin, tmp] = ['home', 'bin', 'tmp'].map((name) => path.join(root, name)) as [string, string, string];
  for (const directory of [home, bin, tmp]) fs.mkdirSync(directory);
  const model = await startModel(script);
  context.onTestFinished(() => {
    model.close();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const [name, file] of Object.entries({ ...programs, node: process.execPath })) {
    fs.symlinkSync(file, path.join(bin, name));
  }
  for (const [file, text] of Object.entries(settingsFor(model.url))) {
    fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
    fs.writeFileSync(path.join(home, file), text);
  }
  const off = ['AUTOUPDATE', 'MODELS_FETCH', 'SHARE', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'];
  const env = {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: tmp,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    OPENAI_API_KEY: 'dummy',
    ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
  };
  return { root, home, model, env };
}

export type AgentOffice = Stage & {
  office: TestOffice;
  /** A git repository with one commit on main, which repos.yaml calls `app`. */
  repo: string;
};

/** An office whose commands and daemons all use the stage. Its tests must not be concurrent. */
export async function agentOffice(roles: Record<string, RoleSpec>, script?: Script): Promise<AgentOffice> {
  const scene = await stage({ onTestFinished }, script);
  const office = new TestOffice(roles, '', true);
  office.env = { ...scene.env };
  const repo = makeRepo(scene.root);
  office.write('repos.yaml', `repos:\n  app:\n    path: ${repo}\n`);
  return { ...scene, office, repo };
}

function settingsFor(url: string): Record<string, string> {
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
    models: { scripted: { tool_call: true, cost: { input: 3, output: 15 } } },
  };
  return {
    '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
    '.config/opencode/opencode.json': JSON.stringify({
      model: 'scripted/scripted',
      enabled_providers: ['scripted', 'intray'],
      provider: { scripted: provider },
    }),
    '.codex/config.toml': [
      'model = "scripted"',
      'model_provider = "scripted"',
      'check_for_update_on_startup = false',
      'analytics.enabled = false',
      'feedback.enabled = false',
      'features.plugins = false',
      // The tests lie in /tmp, which would otherwise be writable whatever the runner allows.
      'sandbox_workspace_write.exclude_slash_tmp = true',
      `model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "OPENAI_API_KEY" }`,
    ].join('\n'),
  };
}

/** Claude Code heeds a subscription's limit only when it is logged in to one. */
export const SUBSCRIPTION = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' };

/** How each provider says that the account is used up until `resetsAt`. Claude Code needs `SUBSCRIPTION`. */
export function usageLimit(agent: Agent, resetsAt: number): Step {
  const [at, wait] = [Math.ceil(resetsAt / 1000), Math.ceil((resetsAt - Date.now()) / 1000)];
  const unified = { status: 'rejected', reset: `${at}`, 'representative-claim': 'five_hour' };
  const headers = Object.entries(unified).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
  return {
    claude: { status: 429, headers: Object.fromEntries(headers) },
    opencode: {
      status: 429,
      headers: { 'retry-after': `${wait}` },
      error: { message: `Monthly usage limit reached. Resets in ${wait} seconds.` },
    },
    codex: { status: 429, error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: at } },
  }[agent];
}
