import * as v from 'valibot';
import { SECOND } from '../sys/clock.js';
import { BadFile } from '../sys/errors.js';
import { budgetSchema } from '../task/budget.js';
import { decodeDocument } from '../task/format/document.js';
import {
  choice,
  duration,
  flag,
  names,
  roleNames,
  type Schema,
  section,
  text,
  texts,
  typed,
  validate,
  wholeNumber,
  word,
} from '../task/format/values.js';
import { readFrontmatter } from '../task/format/yaml-read.js';
import { slugify } from '../task/name.js';
import { refuseMisspeltKeys } from './settings-file.js';

export const AGENT_RUNNERS = ['claude', 'opencode', 'codex'] as const;

const tool = choice(['read', 'edit', 'shell', 'web'], { write: 'edit', bash: 'shell' });

/** For roles whose runner is an agent. */
const agentSettings = {
  /** Roles with the same account are paused together. By default it follows from the CLI and its provider. */
  account: v.optional(word),
  model: v.optional(text),
  /** Reading is always allowed, so `tools: read` allows nothing more. */
  tools: v.optional(
    v.pipe(
      names as Schema<unknown[]>,
      v.array(tool),
      v.transform((tools) => tools.filter((name) => name !== 'read')),
    ),
  ),
  silence: v.optional(duration),
  base_url: v.optional(
    typed('a URL such as http://localhost:11434/v1', (url) => (/^https?:\/\/\S+$/.test(url) ? url : undefined)),
  ),
  api_key_env: v.optional(
    typed('the name of an environment variable, not the key itself', (name) => /^[A-Z_][A-Z\d_]*$/.exec(name)?.[0]),
  ),
  context_window: v.optional(wholeNumber(1024)),
  program: v.optional(text),
  /** One line is split at spaces; a list keeps each item whole. */
  args: v.optional(
    v.pipe(
      v.unknown(),
      v.transform((value) => (typeof value === 'string' ? value.split(/\s+/).filter(Boolean) : value)),
      texts,
    ),
  ),
};

const { account, model, base_url, api_key_env, context_window, program, args } = agentSettings;

/** A runner's name, or a mapping that also gives its own model and the like. */
const fallback = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === 'string' ? { runner: value } : value)),
  section({ runner: choice(AGENT_RUNNERS), account, model, base_url, api_key_env, context_window, program, args }),
);

/** The frontmatter of roles/<role>/AGENTS.md. Lengths of time are in milliseconds once read. */
export const roleSettings = v.object({
  runner: v.optional(choice(['command', ...AGENT_RUNNERS, 'none']), 'none'),
  command: v.optional(text),
  delegates_to: v.optional(roleNames, []),
  concurrency: v.optional(wholeNumber(1), '1'),
  resident: v.optional(flag, 'true'),
  tick: v.optional(duration, '30s'),
  timeout: v.optional(duration, '1h'),
  attempts: v.optional(wholeNumber(1), '3'),
  /** The pause before the first retry. Each later one is four times as long. */
  backoff: v.optional(duration),
  stall_after: v.optional(duration, '30m'),
  workdir: v.optional(text),
  /** For its tasks that name none. */
  repo: v.optional(text),
  env: v.optional(names, []),
  /** By default, agents follow COMPANY.md and commands have none. */
  sandbox: v.optional(flag),
  readable: v.optional(texts, []),
  writable: v.optional(texts, []),
  verify: v.optional(texts, []),
  on_kick: v.optional(text),
  /** For each day. */
  budget: v.optional(budgetSchema),
  fallback: v.optional(fallback),
  ...agentSettings,
});

export type Role = v.InferOutput<typeof roleSettings> & {
  name: string;
  /** Holds AGENTS.md and DOCS.md. */
  directory: string;
  /** The body of AGENTS.md. */
  duties: string;
  backoff: number;
};

/** Why the name would not fit into a task's file name, if it would not. */
export function roleNameProblem(name: string): string | undefined {
  const fits = Buffer.byteLength(name) <= 60 && slugify(name) === name;
  return fits ? undefined : "A role's name is letters and digits with single hyphens between them, 60 bytes at most.";
}

export function parseRole(name: string, directory: string, bytes: Uint8Array): Role {
  const problem = roleNameProblem(name);
  if (problem) throw new BadFile(`${problem} Rename its folder.`);
  const document = decodeDocument(bytes);
  const data = readFrontmatter(document);
  refuseMisspeltKeys(data, Object.keys(roleSettings.entries));
  const settings = validate(roleSettings, data);
  if (settings.runner === 'command' && !settings.command?.trim()) {
    throw new BadFile('runner is "command", but there is no command. Add a line such as "command: make report".');
  }
  if (settings.command && data.runner === undefined) {
    throw new BadFile('It has a command but no runner, so nothing would run it. Add "runner: command".');
  }
  const backoff = settings.backoff ?? (isAgent(settings) ? 10 * SECOND : SECOND);
  return { ...settings, name, directory, duties: document.body, backoff };
}

export function isAgent(role: Pick<Role, 'runner'>): boolean {
  return AGENT_RUNNERS.some((runner) => runner === role.runner);
}

export function isManager(role: Role | undefined): boolean {
  return !!role?.delegates_to.length;
}

/** A command may do anything, and so may an agent whose `tools` are not given. */
export function mayUse(role: Role, tool: 'edit' | 'shell'): boolean {
  return !isAgent(role) || (role.tools?.includes(tool) ?? true);
}
