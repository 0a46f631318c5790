// opencode: `opencode run`, set up through OPENCODE_CONFIG_CONTENT, which it merges over the user's own settings.
import { SECOND } from '../sys/clock.js';
import { type AgentCli, type CliEnd, type CliStart, type Invocation, may, sum } from './agent/cli.js';
import { parseLine } from './agent/lines.js';
import { type ApiError, endOf, isThrottled, isUsedUp, usageLimit } from './agent/refusals.js';
import type { Watch } from './agent/watch.js';
import { opencodeLogin } from './logins/opencode.js';
import { opencodeNeeds } from './sandbox/opencode.js';

const TITLE = 'opencode';
const OWN_PROVIDER = 'intray';

export const opencode: AgentCli = {
  title: TITLE,
  program: 'opencode',
  npmPackage: 'opencode-ai',
  login: 'opencode auth login',
  // Earlier ones do not give up on a failing server.
  leastVersion: '1.18.17',
  // From another directory it prints nothing and hangs.
  resumesElsewhere: false,
  ...opencodeLogin,
  inSandbox: opencodeNeeds,
  prepare: (spec, watch) => ({
    args: argsFor(spec),
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(spec)) },
    input: spec.prompt,
    ...reader(spec, watch),
  }),
};

function argsFor({ cwd, session, model, server, args = [] }: CliStart): string[] {
  return [
    // Failed requests, and an MCP server that does not start, show nowhere but in its own log.
    ['run', '--format', 'json', '--dir', cwd, '--print-logs', '--log-level', 'WARN'],
    // Without a title it spends a request on making one.
    session ? ['--session', session] : ['--title', 'intray'],
    model ? ['--model', server ? `${OWN_PROVIDER}/${model}` : model] : [],
    args,
  ].flat();
}

function configFor(spec: CliStart): object {
  const { mcp, instructionsFile } = spec;
  const given = (parseLine(spec.env.OPENCODE_CONFIG_CONTENT?.trim() ?? '') ?? {}) as Record<string, object>;
  const extend = (key: string, more: object | undefined): object => ({ [key]: { ...given[key], ...more } });
  return {
    ...given,
    ...extend('provider', providerFor(spec)),
    ...extend('permission', permissionsFor(spec)),
    ...extend('mcp', mcp && { [mcp.name]: serverFor(mcp) }),
    // Otherwise a permission that it would have asked for ends the run, with exit 0.
    ...extend('experimental', { continue_loop_on_deny: true }),
    instructions: [...Object.values(given.instructions ?? []), ...(instructionsFile ? [instructionsFile] : [])],
  };
}

function serverFor({ url, tokenVariable }: NonNullable<CliStart['mcp']>): object {
  const headers = { Authorization: `Bearer {env:${tokenVariable}}` };
  return { type: 'remote', url, headers, oauth: false, timeout: 60 * SECOND };
}

/** Only denials are set for its own tools, so that the user's finer rules stay in force. */
function permissionsFor(spec: CliStart): object {
  const writable = Object.fromEntries((spec.writable ?? []).map((directory) => [`${directory}/*`, 'allow']));
  return {
    ...(!may(spec, 'edit') && { edit: 'deny' }),
    ...(!may(spec, 'shell') && { bash: 'deny' }),
    ...(!may(spec, 'web') && { webfetch: 'deny', websearch: 'deny' }),
    // It prints neither the progress nor the spend of subagents.
    task: 'deny',
    external_directory: { '*': may(spec, 'shell') ? 'allow' : 'deny', ...writable },
    ...(spec.mcp && { [`${spec.mcp.name}_*`]: 'allow' }),
  };
}

function providerFor({ server, model = '' }: CliStart): object | undefined {
  if (!server) return undefined;
  const { url, keyVariable, contextWindow: context } = server;
  const limit = context && { limit: { context, output: Math.min(32_000, Math.floor(context / 4)) } };
  return {
    [OWN_PROVIDER]: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: url, ...(keyVariable && { apiKey: `{env:${keyVariable}}` }) },
      models: { [model]: { tool_call: true, ...limit } },
    },
  };
}

type Part = {
  text?: string;
  tool?: string;
  state?: { input?: { tool?: string; error?: string }; output?: string; error?: string };
  reason?: string;
  cost?: number;
  tokens?: { input?: number; output?: number; reasoning?: number; cache?: { read?: number; write?: number } };
};
type Failure = { name?: string; data?: { message?: string; statusCode?: number } };
type Event = { type: string; sessionID?: string; part?: Part; error?: Failure };

function reader(spec: CliStart, watch: Watch): Pick<Invocation, 'onEvent' | 'onStderr' | 'awaitsModel' | 'ending'> {
  let [texts, started] = [[] as string[], false];
  let lastReason: string | undefined;
  let failure: Failure | undefined;
  let loggedError: string | undefined;
  const handlers: Record<string, (part: Part) => void> = {
    step_start() {
      [texts, lastReason, failure] = [[], undefined, undefined];
    },
    text({ text = '' }) {
      texts.push(text);
      watch.said(text);
    },
    tool_use(part) {
      // What was said before a tool call is no answer.
      texts = [];
      onToolUse(part, watch);
    },
    step_finish({ reason, cost, tokens: { input, output, reasoning, cache } = {} }) {
      lastReason = reason;
      // A cost of 0 means that it has no price for the model.
      watch.spent({ tokens: sum(input, output, reasoning, cache?.read, cache?.write), ...(cost && { usd: cost }) });
    },
  };
  return {
    onEvent({ type, sessionID, part, error }: Event) {
      if (error) failure = error;
      if (!part) return;
      started = true;
      watch.progressed(sessionID);
      handlers[type]?.(part);
    },
    onStderr(line) {
      if (/^(\S+ )?level=WARN /.test(line)) {
        const server = /message="server unavailable" key=(\S+)/.exec(line)?.[1];
        if (server && server === spec.mcp?.name) watch.lostServer(server);
        return !server;
      }
      const message = /\berror(?:\.error)?="(?:\w+Error: )?((?:[^"\\]|\\.)*)"/.exec(line)?.[1];
      if (!message) return false;
      loggedError ??= message;
      watch.troubled(message);
      if (!line.includes('message="stream error"')) return true;
      if (isUsedUp(message)) watch.interrupt(usageLimit({ message }));
      else if (isThrottled(message)) watch.throttled(usageLimit({ message }));
      return true;
    },
    // A step begins with the model's first word, and ends after its tools.
    awaitsModel: () => lastReason === 'tool-calls',
    ending(stderr): CliEnd | undefined {
      if (!started && spec.session && /Session not found/.test(stderr)) return { end: 'forgotten' };
      // Copies that start together for the first time race to create one database.
      if (!started && /database is locked|Failed query|SQLite/i.test(stderr)) return { end: 'collided' };
      if (failure) return endOf(TITLE, apiErrorOf(failure, loggedError));
      if (lastReason === 'stop') return { end: 'succeeded', report: texts.join('\n\n') };
      if (!lastReason || lastReason === 'tool-calls') return undefined;
      return { end: 'failed', cause: `${TITLE} stopped before it had finished. The model's reason: ${lastReason}.` };
    },
  };
}

function onToolUse({ tool = '', state = {} }: Part, watch: Watch): void {
  // A tool that is denied outright is not offered, so a call to it arrives as "invalid".
  if (tool === 'invalid' && /unavailable tool/.test(state.input?.error ?? '')) watch.deny(state.input?.tool ?? '', '');
  else if (/^The user (has specified a rule|rejected permission)/.test(state.error ?? ''))
    watch.deny(tool, state.input);
  else {
    watch.called(tool, state.input);
    watch.got(state.output ?? state.error);
  }
}

function apiErrorOf({ name, data }: Failure, logged: string | undefined): ApiError {
  const message = (name === 'UnknownError' ? logged : undefined) ?? data?.message ?? name ?? '';
  return { message, status: name === 'ProviderAuthError' ? 401 : data?.statusCode };
}
