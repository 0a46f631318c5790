// Claude Code: `claude -p`, with JSON lines both ways.
import type { Environment } from '../sys/secrets/variables.js';
import { type AgentCli, type CliEnd, type CliStart, type Invocation, may, sum, tooOld } from './agent/cli.js';
import { endOf, isBadInput, usageLimit } from './agent/refusals.js';
import { THROTTLE_PATIENCE_MS, type Watch } from './agent/watch.js';
import { costReader } from './claude-transcript.js';
import { CLOUDS, claudeLogin } from './logins/claude.js';
import { claudeNeeds } from './sandbox/claude.js';

const TITLE = 'Claude Code';
const EDIT_TOOLS = ['Edit', 'Write', 'NotebookEdit'];
const WEB_TOOLS = ['WebFetch', 'WebSearch'];
/** These promise a later turn, which a headless run does not get. */
const TOOLS_FOR_LATER = ['ScheduleWakeup', 'CronCreate', 'CronDelete', 'CronList', 'Monitor'];
/** These need background tasks, other sessions or a window, or would move the work away from where it is verified. */
const TOOLS_FOR_ELSEWHERE = [
  'Workflow',
  'ListAgents',
  'SendMessage',
  'ReportFindings',
  'EnterWorktree',
  'ExitWorktree',
];
/** Its codes for an account that only a person can put right. */
const SHUT_OUT = [
  'authentication_failed',
  'oauth_org_not_allowed',
  'org_disabled_credential',
  'account_on_hold',
  'cloud_credential_error',
];
/** Each holds a login, or sends the work to a paid provider whatever the base URL says. */
const OF_ANOTHER_SERVER = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_CUSTOM_HEADERS',
  'CLAUDE_CODE_OAUTH_TOKEN',
  ...CLOUDS.map(({ flag }) => flag),
];

export const claude: AgentCli = {
  title: TITLE,
  program: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  login: 'claude auth login',
  // Earlier ones do not report the cost of a run.
  leastVersion: '2.1.311',
  resumesElsewhere: true,
  ...claudeLogin,
  inSandbox: claudeNeeds,
  prepare: (spec, watch) => ({ args: argsFor(spec), env: envFor(spec), input: inputFor(spec), ...reader(spec, watch) }),
};

function argsFor(spec: CliStart): string[] {
  const { session, model, maxUsd, instructionsFile, mcp, trusted } = spec;
  // It fills in the variable itself, so the token is on no command line.
  const server = mcp && { type: 'http', url: mcp.url, headers: { Authorization: `Bearer \${${mcp.tokenVariable}}` } };
  // Without `alwaysLoad` the tools would be hidden behind a search.
  const servers = mcp && JSON.stringify({ mcpServers: { [mcp.name]: { ...server, alwaysLoad: true } } });
  const allowed = [...(trusted?.allowedTools ?? allowedTools(spec)), ...(mcp ? [`mcp__${mcp.name}`] : [])];
  // An `ask` rule beats the user's own `allow` rules and, unlike `deny`, leaves the call to be reported as denied.
  const withheld = [...(may(spec, 'edit') ? [] : EDIT_TOOLS), ...(may(spec, 'web') ? [] : WEB_TOOLS)];
  return [
    ['-p', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
    // Partial messages carry the token counts, and show that a long answer is not silence.
    ['--include-partial-messages'],
    ['--disallowedTools', [...TOOLS_FOR_LATER, ...(trusted ? [] : TOOLS_FOR_ELSEWHERE)].join(',')],
    ['--permission-mode', may(spec, 'edit') ? 'acceptEdits' : 'dontAsk', '--permission-prompts', 'none'],
    allowed.length > 0 ? ['--allowedTools', allowed.join(',')] : [],
    withheld.length > 0 ? ['--settings', JSON.stringify({ permissions: { ask: withheld } })] : [],
    (spec.writable ?? []).flatMap((directory) => ['--add-dir', directory]),
    trusted ? [] : ['--strict-mcp-config'],
    servers ? ['--mcp-config', servers] : [],
    // A snapshot would make a resumed conversation ignore changed instructions.
    instructionsFile ? ['--append-system-prompt-file', instructionsFile, '--system-prompt-snapshot', 'off'] : [],
    session ? ['--resume', session] : [],
    model ? ['--model', model] : [],
    maxUsd === undefined ? [] : ['--max-budget-usd', String(Math.max(maxUsd, 0.0001))],
    spec.args ?? [],
  ].flat();
}

/** Reading within the working directory needs no rule, and `acceptEdits` keeps edits there. */
function allowedTools(spec: CliStart): string[] {
  return [...(may(spec, 'shell') ? ['Bash', 'Read'] : []), ...(may(spec, 'web') ? WEB_TOOLS : [])];
}

function envFor({ env, server, trusted }: CliStart): Environment {
  return {
    // Otherwise a rejected request silently moves to an older model.
    CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
    // A server left running in the background would keep the run open.
    ...(!trusted && { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' }),
    // The user's Anthropic login must not be sent to another server.
    ...(server && {
      ANTHROPIC_BASE_URL: server.url.replace(/\/v1\/?$/, ''),
      // With an empty one, it would fall back on the stored login.
      ANTHROPIC_AUTH_TOKEN: env[server.keyVariable ?? '']?.trim() || 'none',
      ...Object.fromEntries(OF_ANOTHER_SERVER.map((name) => [name, undefined])),
    }),
  };
}

/** `client_composed` keeps `@/path` from inlining a file, and a leading `/` from running a command. */
function inputFor({ prompt, trusted }: CliStart): string {
  const message = { role: 'user', content: prompt };
  return `${JSON.stringify({ type: 'user', message, ...(!trusted && { client_composed: true }) })}\n`;
}

type Block = {
  type: string;
  text?: string;
  id?: string;
  tool_use_id?: string;
  name?: string;
  input?: unknown;
  content?: string | Block[];
};
type Counts = Record<`${'input' | 'output' | 'cache_read_input' | 'cache_creation_input'}_tokens`, number | undefined>;
type ModelUsage = Record<`${'input' | 'output' | 'cacheReadInput' | 'cacheCreationInput'}Tokens` | 'costUSD', number>;

type Event = {
  type: string;
  subtype?: string;
  session_id?: string;
  claude_code_version?: string;
  parent_tool_use_id?: string | null;
  message?: { content?: string | Block[] };
  event?: { type: string; message?: { usage?: Counts }; usage?: Counts };
  tool_use_id?: string;
  error?: string;
  mcp_servers?: { name: string; status: string }[];
  attempt?: number;
  retry_delay_ms?: number;
  error_status?: number | null;
  rate_limit_info?: { status?: string; resetsAt?: number; isUsingOverage?: boolean };
  is_error?: boolean;
  result?: string;
  errors?: string[];
  api_error?: string;
  api_error_status?: number | null;
  startup_failure_reason?: string;
  permission_denials?: { tool_name: string; tool_input?: unknown }[];
  model_usage_since_last_result?: Record<string, ModelUsage>;
};

function reader(spec: CliStart, watch: Watch): Pick<Invocation, 'onEvent' | 'onExit' | 'awaitsModel' | 'ending'> {
  const meter = meterFor(spec, watch);
  const calls = new Map<unknown, Block>();
  const openCalls = new Set<unknown>();
  // What was said before a tool call is no answer.
  let endsInCall = false;
  // One process can print several results; the last counts, unless work went on after it.
  let result: Event | undefined;
  let errorKind: string | undefined;
  let resetsAt: number | undefined;
  const handlers: Record<string, (event: Event) => void> = {
    system(event) {
      // The result lists denials too, but a run that is stopped has no result.
      const denied = event.subtype === 'permission_denied' && calls.get(event.tool_use_id);
      if (denied) watch.deny(denied.name ?? '', denied.input);
      else onSystemEvent(event, spec, watch);
    },
    stream_event(event) {
      watch.progressed(event.session_id);
      meter.onStream(event);
    },
    assistant(event) {
      errorKind = event.error;
      if (errorKind) return;
      result = undefined;
      watch.progressed(event.session_id);
      for (const block of blocksOf(event.message)) {
        if (block.type === 'text') watch.said(block.text);
        if (!event.parent_tool_use_id && (block.type === 'tool_use' || block.text?.trim()))
          endsInCall = block.type === 'tool_use';
        if (block.type !== 'tool_use') continue;
        calls.set(block.id, block);
        openCalls.add(block.id);
        watch.called(block.name ?? '', block.input);
      }
    },
    user(event) {
      const outputs = blocksOf(event.message).filter(({ type }) => type === 'tool_result');
      if (outputs.length > 0) watch.progressed(event.session_id);
      for (const { tool_use_id } of outputs) openCalls.delete(tool_use_id);
      for (const block of outputs.flatMap(blocksOf)) watch.got(block.text);
    },
    rate_limit_event({ rate_limit_info: info }) {
      resetsAt =
        info?.status === 'rejected' && !info.isUsingOverage && info.resetsAt ? info.resetsAt * 1000 : undefined;
    },
    result(event) {
      result = endsInCall && !event.is_error ? { ...event, result: '' } : event;
      meter.onResult(event);
      for (const { tool_name, tool_input } of event.permission_denials ?? []) watch.deny(tool_name, tool_input);
    },
  };
  return {
    onEvent: (event: Event) => handlers[event.type]?.(event),
    onExit: meter.onExit,
    awaitsModel: () => !result && openCalls.size === 0,
    ending: () => result && endingOf(result, spec, errorKind, resetsAt),
  };
}

function blocksOf(holder: { content?: string | Block[] } | undefined): Block[] {
  return typeof holder?.content === 'string' ? [{ type: 'text', text: holder.content }] : (holder?.content ?? []);
}

function onSystemEvent(event: Event, spec: CliStart, watch: Watch): void {
  const outdated = tooOld(claude, event.claude_code_version);
  if (outdated) watch.interrupt({ end: 'outdated', cause: outdated });
  const server = event.mcp_servers?.find(({ name }) => name === spec.mcp?.name);
  if (server?.status === 'failed') watch.lostServer(server.name);
  if (event.subtype !== 'api_retry') return;
  const { attempt = 0, retry_delay_ms: delay = 0, error_status: status } = event;
  const message = `${status ? `HTTP ${status}` : 'no answer from the model server'}, ${event.error}`;
  watch.troubled(`Retry ${attempt}: ${message}`);
  // It would retry a bad key for three minutes. One retry is enough to refresh a token.
  if (status === 401 && attempt >= 2) watch.interrupt(endOf(TITLE, { message, status }));
  if (status !== 429) return;
  if (delay > THROTTLE_PATIENCE_MS) watch.interrupt(usageLimit({ message, until: Date.now() + delay }));
  else watch.throttled(usageLimit({ message }));
}

/** An API failure has `subtype: "success"`; only `is_error` tells. */
function endingOf(result: Event, spec: CliStart, errorKind: string | undefined, until: number | undefined): CliEnd {
  if (!result.is_error) return { end: 'succeeded', report: result.result ?? '' };
  const message = result.result ?? result.errors?.join(' ') ?? result.subtype ?? '';
  // Older versions give no reason, only the words.
  const isGone = result.startup_failure_reason || message.includes('No conversation found');
  if (spec.session && isGone) return { end: 'forgotten' };
  if (result.subtype !== 'success') {
    const overBudget = result.subtype === 'error_max_budget_usd';
    return { end: 'failed', cause: `${TITLE} stopped: ${message}`, overBudget, badInput: isBadInput(message) };
  }
  if (until || errorKind === 'billing_error' || result.api_error === 'usage_limit_reached') {
    return usageLimit({ message, until });
  }
  const isShutOut = SHUT_OUT.some((code) => code === errorKind || code === result.api_error);
  const status = isShutOut ? 401 : (result.api_error_status ?? undefined);
  const end = endOf(TITLE, { message, status });
  return end.end === 'failed' && errorKind === 'server_error' ? { ...end, outage: true } : end;
}

/** Tokens are counted as they stream. The result adds the cost, and the tokens of side requests. */
function meterFor(
  spec: CliStart,
  watch: Watch,
): Record<'onStream' | 'onResult', (event: Event) => void> & { onExit(): void } {
  const messages = new Map<unknown, Partial<Counts>>();
  const total = (counts: Partial<Counts>): number =>
    sum(counts.input_tokens, counts.output_tokens, counts.cache_read_input_tokens, counts.cache_creation_input_tokens);
  const costOfStart = costReader(spec);
  let [streamed, reportedUsd] = [0, 0];
  return {
    onStream({ event, parent_tool_use_id: thread }) {
      const counts = event?.message?.usage ?? event?.usage;
      if (!counts) return;
      // Counts are running totals of their message.
      const before = event?.type === 'message_start' ? {} : (messages.get(thread) ?? {});
      const now = { ...before, ...Object.fromEntries(Object.entries(counts).filter(([, count]) => count)) };
      messages.set(thread, now);
      const tokens = Math.max(0, total(now) - total(before));
      streamed += tokens;
      watch.spent({ tokens });
    },
    onResult(result) {
      // `total_cost_usd` would include the conversation's earlier runs.
      const models = Object.values(result.model_usage_since_last_result ?? {});
      const tokens = sum(
        ...models.flatMap((m) => [m.inputTokens, m.outputTokens, m.cacheReadInputTokens, m.cacheCreationInputTokens]),
      );
      const usd = spec.server ? 0 : sum(...models.map(({ costUSD }) => costUSD));
      watch.spent({ ...(tokens > streamed && { tokens: tokens - streamed }), ...(usd > 0 && { usd }) });
      [streamed, reportedUsd] = [0, reportedUsd + usd];
    },
    onExit() {
      if (streamed === 0 || spec.server || !watch.session) return;
      const usd = costOfStart(watch.session) - reportedUsd;
      if (usd > 0) watch.spent({ usd });
    },
  };
}
