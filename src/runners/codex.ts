// Codex: `codex exec --json`, in intray's sandbox or else in its own.
import { tryGit } from '../git/git.js';
import { digest } from '../sys/random.js';
import { type AgentCli, type CliEnd, type CliStart, type Invocation, may } from './agent/cli.js';
import { type ApiError, endOf, usageLimit } from './agent/refusals.js';
import type { Watch } from './agent/watch.js';
import { instructionsBlock, Rollout } from './codex-rollout.js';
import { codexLogin } from './logins/codex.js';
import { asOptions, codexNeeds, confinedSettings } from './sandbox/codex.js';

const TITLE = 'Codex';

export const codex: AgentCli = {
  title: TITLE,
  program: 'codex',
  npmPackage: '@openai/codex',
  login: 'codex login',
  // The oldest on which the runner's tests were seen to pass. 0.128.0 cannot withhold `request_user_input`.
  leastVersion: '0.140.0',
  resumesElsewhere: true,
  ...codexLogin,
  inSandbox: codexNeeds,
  async prepare(spec, watch) {
    const rollout = new Rollout(spec, watch);
    return { args: await argsFor(spec), input: inputFor(spec, rollout), ...reader(spec, watch, rollout) };
  },
};

async function argsFor(spec: CliStart): Promise<string[]> {
  const writable =
    may(spec, 'edit') && !spec.sandbox ? [...(spec.writable ?? []), ...(await gitDirectories(spec.cwd))] : [];
  return [
    ['exec', '--json', '--skip-git-repo-check'],
    asOptions(settingsFor(spec)),
    writable.flatMap((directory) => ['--add-dir', directory]),
    spec.model ? ['--model', spec.model] : [],
    spec.args ?? [],
    // It would resume in the directory where the conversation began. It refuses the option twice.
    spec.session && !spec.args?.some((arg) => /^(-C|--cd(=|$))/.test(arg)) ? ['-C', spec.cwd] : [],
    spec.session ? ['resume', spec.session] : [],
    ['-'],
  ].flat();
}

function settingsFor(spec: CliStart): Record<string, unknown> {
  const { mcp, server } = spec;
  const under = (table: string, entries: object): object =>
    Object.fromEntries(Object.entries(entries).map(([key, value]) => [`${table}.${key}`, value]));
  return {
    approval_policy: 'never',
    ...(spec.sandbox ? confinedSettings(spec) : ownSandbox(spec)),
    project_doc_fallback_filenames: ['CLAUDE.md'],
    // Otherwise it tries an unreachable server for ever.
    'features.unbounded_connection_retries': false,
    // The spend of subagents would go uncounted.
    'features.multi_agent': false,
    // Nobody is there to answer, and a goal would need turns after the run's one.
    'tools.experimental_request_user_input.enabled': false,
    'features.goals': false,
    ...(!may(spec, 'web') && { web_search: 'disabled' }),
    ...(!may(spec, 'shell') && { 'features.shell_tool': false }),
    ...(mcp &&
      under(`mcp_servers.${mcp.name}`, {
        url: mcp.url,
        bearer_token_env_var: mcp.tokenVariable,
        default_tools_approval_mode: 'approve',
        required: true,
        startup_timeout_sec: 60,
      })),
    ...(server && {
      model_provider: 'intray',
      ...under('model_providers.intray', { name: 'intray', base_url: server.url, wire_api: 'responses' }),
      ...(server.keyVariable && { 'model_providers.intray.env_key': server.keyVariable }),
      ...(server.contextWindow && { model_context_window: server.contextWindow }),
    }),
  };
}

function ownSandbox(spec: CliStart): Record<string, unknown> {
  return {
    sandbox_mode: may(spec, 'edit') ? 'workspace-write' : 'read-only',
    'sandbox_workspace_write.network_access': may(spec, 'web'),
  };
}

/** Its own sandbox keeps these read-only unless they are named, and then nothing can be committed. */
async function gitDirectories(cwd: string): Promise<string[]> {
  // A directory that git ignores only happens to lie inside a repository.
  if ((await tryGit(cwd, ['check-ignore', '--quiet', cwd])) !== undefined) return [];
  const found = await tryGit(cwd, ['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir']);
  return [...new Set(found?.split('\n'))];
}

/** On resume Codex ignores changed `developer_instructions`, so they travel in the prompt, whenever they are new. */
function inputFor({ instructions, prompt }: CliStart, rollout: Rollout): string {
  if (!instructions || rollout.instructionsVersion === digest(instructions)) return prompt;
  return `${instructionsBlock(instructions, digest(instructions))}\n\n${prompt}`;
}

type Item = {
  id?: string;
  type: string;
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  changes?: { path: string }[];
  query?: string;
  tool?: string;
  arguments?: unknown;
  result?: { content?: { text?: string }[] } | null;
  error?: { message?: string } | null;
};
type Event = {
  type: string;
  thread_id?: string;
  item?: Item;
  message?: string;
  error?: { message?: string };
  usage?: { input_tokens?: number; output_tokens?: number };
};

function reader(spec: CliStart, watch: Watch, rollout: Rollout): Omit<Invocation, 'args' | 'input'> {
  let thread: string | undefined;
  let ending: CliEnd | undefined;
  // What was said before a tool call is no answer.
  let answer = '';
  const openCalls = new Set<unknown>();
  const apiError = (message: string): ApiError => {
    const status = /status:? (\d{3})\b/.exec(message)?.[1];
    return { message, status: status ? Number(status) : undefined };
  };
  const handlers: Record<string, (event: Event) => void> = {
    'thread.started'(event) {
      thread = event.thread_id;
    },
    'item.started'({ item }) {
      watch.progressed(thread);
      if (item?.command || item?.tool) openCalls.add(item.id);
      if (openCalls.has(item?.id)) answer = '';
      if (item?.command) watch.called('shell', item.command);
      if (item?.tool) watch.called(item.tool, item.arguments);
    },
    'item.completed'({ item }) {
      // Error items are warnings; they occur in good runs too.
      if (item?.type === 'error') return watch.warn(`${item.message}`);
      watch.progressed(thread);
      if (item?.type === 'agent_message') watch.said(item.text);
      if (item?.type === 'agent_message') answer = item.text ?? '';
      else if (item?.changes || item?.query) answer = '';
      openCalls.delete(item?.id);
      if (item?.changes) watch.called('edit', item.changes.map(({ path }) => path).join(' '));
      if (item?.query) watch.called('search', item.query);
      watch.got(item?.aggregated_output ?? item?.error?.message ?? item?.result?.content?.[0]?.text);
    },
    error({ message = '' }) {
      watch.troubled(message);
      const [, attempt, reason] = /^Reconnecting\.\.\. (\d+)\/\d+ \((.*)\)$/s.exec(message) ?? [];
      const error = apiError(reason ?? '');
      if (error.status === 401 && Number(attempt) >= 2) watch.interrupt(endOf(TITLE, error));
      if (error.status === 429) watch.throttled(usageLimit(error));
    },
    'turn.completed'({ usage }) {
      rollout.follow(thread);
      rollout.count(usage);
      ending = { end: 'succeeded', report: rollout.endsInCall ? '' : answer };
    },
    'turn.failed'({ error }) {
      ending = endOf(TITLE, apiError(error?.message ?? ''), spec.env.TZ);
    },
  };
  return {
    onEvent: (event: Event) => handlers[event.type]?.(event),
    poll: () => rollout.follow(thread),
    onExit: () => rollout.follow(thread),
    awaitsModel: () => !ending && openCalls.size === 0,
    ending: (stderr) => (spec.session && /no rollout found/.test(stderr) && !thread ? { end: 'forgotten' } : ending),
  };
}
