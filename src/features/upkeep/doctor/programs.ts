// Whether what each role runs is there and starts, and who pays. An agent is asked only for its version, which calls no model.

import path from 'node:path';
import { runnersOf } from '../../../engine/pauses.js';
import type { Workplace } from '../../../engine/workplace.js';
import type { Office } from '../../../office/office.js';
import { resolveFrom } from '../../../office/paths.js';
import { isAgent, type Role } from '../../../office/role.js';
import { readEntries } from '../../../queue/entry.js';
import { optionsOf, variablesOf } from '../../../run/agent.js';
import { inheritedEnvironment, roleEnvironment } from '../../../run/environment.js';
import { homesOf } from '../../../run/sandbox/view.js';
import { notInstalled, tooOld } from '../../../runners/agent/cli.js';
import { payerOf } from '../../../runners/agent/drive.js';
import { commandRunner } from '../../../runners/commands.js';
import { homeOf } from '../../../runners/logins/login.js';
import type { RunEnd, RunSpec } from '../../../runners/runner.js';
import { type AgentName, agentClis, agentEnvironment } from '../../../runners/table.js';
import { SECOND, withTimeLimit } from '../../../sys/clock.js';
import { findProgram } from '../../../sys/processes/find-program.js';
import { randomToken } from '../../../sys/random.js';
import { stat } from '../../../sys/read.js';
import { oneLine, shellQuote } from '../../../sys/text.js';
import { fault, fine, type Problem, warning } from '../../../task/problem.js';

const TIMEOUT_S = 20;

export function agents({ office, queue }: Workplace): Promise<Problem[]> {
  const hasWork = (role: string): boolean =>
    [...readEntries(queue, 'inbox'), ...readEntries(queue, 'waiting')].some(({ task }) => task?.assignee === role);
  const users = new Map<string, { agent: AgentName; program: string | undefined; roles: Role[] }>();
  for (const role of office.roles().filter(isAgent).flatMap(runnersOf)) {
    const [agent, { program }] = [role.runner as AgentName, optionsOf(office.root, role)];
    const key = `${agent} ${program}`;
    users.set(key, { agent, program, roles: [...(users.get(key)?.roles ?? []), role] });
  }
  return Promise.all(
    [...users.values()].map(async ({ agent, program, roles }): Promise<Problem> => {
      const cli = agentClis[agent];
      const file = findProgram(program ?? cli.program, process.env.PATH);
      const used = `for ${roles.map(({ name }) => name).join(', ')}`;
      if (!file) {
        // A role on demand, such as the starter office's accounting, may never be given work.
        const finding = roles.some(({ name, resident }) => resident || hasWork(name)) ? fault : warning;
        return finding('agents', `There is no ${cli.title} ${used}`, notInstalled(cli, program));
      }
      const ended = await runBriefly(`exec ${shellQuote(file)} --version`, office.root, agentEnvironment(agent));
      if (ended.end === 'succeeded') {
        const found = `${file} ${oneLine(ended.report, 60)}, ${used}`;
        const outdated = tooOld(cli, ended.report);
        if (outdated) return fault('agents', found, outdated);
        const { text, obstacle } = await whoPays(office, file, roles);
        return obstacle ? fault('agents', `${found}: ${text}`, obstacle) : fine('agents', `${found}: ${text}`);
      }
      const cause = ended.end === 'stopped' ? `It gave no answer in ${TIMEOUT_S} seconds.` : ended.cause;
      const remedy = `install it again: npm install -g ${cli.npmPackage}`;
      return fault('agents', `${file}, ${used}, cannot tell its version. ${cause}`, remedy);
    }),
  );
}

async function whoPays(office: Office, program: string, roles: Role[]): Promise<{ text: string; obstacle?: string }> {
  const rolesOf = new Map<string, string[]>();
  let obstacle: string | undefined;
  for (const role of roles) {
    const agent = role.runner as AgentName;
    const workdir = resolveFrom(office.root, role.workdir ?? `work/${role.name}`);
    const spec = { ...optionsOf(office.root, role), program, cwd: stat(workdir) ? workdir : office.root };
    const env = agentEnvironment(agent, variablesOf(role), process.env, spec);
    const call = { ...spec, env, mark: randomToken() };
    const payer = await inTime((signal) => payerOf(agentClis[agent], call, signal));
    const place = { home: homeOf(env), store: path.join(homesOf(office.root), role.name) };
    if (office.isConfined(role)) obstacle ??= agentClis[agent].inSandbox(call, payer, place).obstacle;
    const { name } = payer;
    const text = name ? `paid by ${name}` : `no login or key was found (to log in: ${agentClis[agent].login})`;
    rolesOf.set(text, [...(rolesOf.get(text) ?? []), role.name]);
  }
  const texts = [...rolesOf].map(([text, names]) => (rolesOf.size > 1 ? `${text} (${names.join(', ')})` : text));
  return { text: texts.join('; '), obstacle };
}

export async function commands(workplace: Workplace): Promise<Problem[]> {
  const found: Problem[] = [];
  for (const role of workplace.office.roles().filter(({ runner }) => runner === 'command'))
    found.push(await commandOf(workplace, role));
  return found;
}

/** The command is parsed and its first word looked up, but it is never run. */
async function commandOf(workplace: Workplace, role: Role): Promise<Problem> {
  const { root } = workplace.office;
  const command = role.command ?? '';
  const env = { ...inheritedEnvironment(), ...roleEnvironment(workplace, role) };
  const remedy = `correct "command:" in ${role.directory}/AGENTS.md`;
  const parsed = await runBriefly(`exec /bin/sh -n -c ${shellQuote(command)}`, root, env);
  if (parsed.end === 'failed') return fault('commands', `${role.name}: sh cannot parse it. ${parsed.cause}`, remedy);
  const [word] = /^[\w./+-]+(?=\s+(?!\()|;|$)/.exec(command.trim()) ?? [];
  const workdir = resolveFrom(root, role.workdir ?? `work/${role.name}`);
  // A task's repository may be what holds a relative path.
  const isKnowable =
    word && (!word.includes('/') || word.startsWith('/') || workplace.office.reposFile.read().value?.size === 0);
  const sought = word?.includes('/') ? resolveFrom(workdir, word) : (word ?? '');
  const isMissing =
    isKnowable &&
    (sought.includes('/')
      ? !findProgram(sought, undefined)
      : (await runBriefly(`command -v ${shellQuote(sought)}`, root, env)).end === 'failed');
  if (!isMissing) return fine('commands', `${role.name}: ${oneLine(command, 60)}`);
  const cause = !sought.includes('/') ? 'is not on the PATH' : stat(sought) ? 'is not executable' : 'does not exist';
  return fault('commands', `${role.name}: ${sought} ${cause}`, `provide it, or ${remedy}`);
}

export function variables({ office }: Workplace): Problem[] {
  const served = office.roles().filter(({ runner }) => runner !== 'none');
  const roles = served.flatMap(runnersOf);
  const unset = [...new Set(roles.flatMap(variablesOf))].filter((name) => !process.env[name]);
  return unset.map((name) => {
    const users = roles.filter((role) => variablesOf(role).includes(name)).map((role) => role.name);
    const remedy = 'if it is needed, export it before "intray up"; for a service, put it in ~/.config/intray/env';
    return warning('variables', `${name} is not set here, and is named by ${users.join(', ')}`, remedy);
  });
}

export function hasRunners({ office }: Workplace): Problem[] {
  if (office.roles().some(({ runner }) => runner !== 'none')) return [];
  const remedy = 'set "runner:" in a roles/<role>/AGENTS.md';
  return [warning('roles', 'No role has a runner, so no daemon will do any task', remedy)];
}

function runBriefly(command: string, cwd: string, env: RunSpec['env']): Promise<RunEnd> {
  const spec = { command, prompt: '', cwd, env, mark: randomToken(), emit: () => {} };
  return inTime((signal) => commandRunner.run(spec, signal));
}

async function inTime<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  return (await withTimeLimit(TIMEOUT_S * SECOND, undefined, work)).value;
}
