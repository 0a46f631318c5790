// Making an office, and a role in it.

import fs from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { Workplace } from '../engine/workplace.js';
import { isOffice } from '../office/paths.js';
import { AGENT_RUNNERS, type Role, roleNameProblem } from '../office/role.js';
import { leaveLauncher } from '../org/kick.js';
import { backlogOf } from '../org/patrol/survey.js';
import { prepareLayout } from '../queue/layout.js';
import { notInstalled } from '../runners/agent/cli.js';
import { agentClis } from '../runners/table.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { packageRoot } from '../sys/package.js';
import { findProgram } from '../sys/processes/find-program.js';
import { exists, list, readText, stat } from '../sys/read.js';
import { whyNoSandbox } from '../sys/sandbox/probe.js';
import { oneLine, plural, shellQuote } from '../sys/text.js';
import { writeDurably } from '../sys/write.js';
import { joinDocument, splitDocument } from '../task/format/document.js';
import { roleName } from '../task/format/values.js';
import type { Patch } from '../task/format/yaml-edit.js';
import { patchFrontmatter } from '../task/format/yaml-edit.js';
import { readFrontmatter } from '../task/format/yaml-read.js';
import { described, operation, people, words } from './base/operation.js';

export type Initialised = {
  office: string;
  /** It was an office already. */
  existed: boolean;
  created: string[];
  /** What `up` would run. */
  roles: { name: string; runner: Role['runner'] | 'broken'; command?: string; ready: number }[];
};

const SHARED_FILES = ['_shared/COMPANY.md', '_shared/WORKFLOWS.md', '_shared/kick.sh'];

export const init = operation({
  name: 'init',
  summary: 'Make a folder an office, with the starter roles. It overwrites nothing',
  input: v.strictObject({
    dir: v.optional(words('the folder'), '.'),
    agent: v.optional(
      described(
        v.picklist(AGENT_RUNNERS),
        'the agent CLI that the starter roles run on; without it no paid agent is started',
      ),
    ),
  }),
  allowed: people,
  async run({ say }, { dir, agent }): Promise<Initialised> {
    const existed = isOffice(dir);
    // An office that has roles of its own is given no others.
    const wanted = existed ? SHARED_FILES : [...SHARED_FILES, ...starterRoleFiles()];
    const created = wanted.filter((file) => !exists(path.join(dir, file)));
    for (const file of created) {
      const text = readText(path.join(packageRoot, file)) ?? '';
      const isUnconfined = file.endsWith('COMPANY.md') && process.platform === 'darwin';
      if (isUnconfined)
        say(`macOS has no sandbox for agents, so ${file} says "sandbox: off". They can do all that your user can.`);
      const content = isUnconfined
        ? patched(text, { sandbox: 'off' })
        : agent && file.endsWith('AGENTS.md')
          ? withRunner(text, agent)
          : text;
      await writeDurably(path.resolve(dir, file), content, file.endsWith('.sh') ? 0o755 : undefined);
    }
    if (existed && agent)
      say(`The roles here are left as they are. Add "runner: ${agent}" to those that should use it.`);
    if (agent && !findProgram(agentClis[agent].program, process.env.PATH))
      say(notInstalled(agentClis[agent], undefined));
    const workplace = new Workplace(fs.realpathSync.native(dir));
    await prepareLayout(workplace.layout);
    leaveLauncher(workplace.layout);
    const { office } = workplace;
    const needsSandbox = office.roles().some((role) => role.resident && office.isConfined(role));
    const obstacle = needsSandbox ? await whyNoSandbox(office.root) : undefined;
    if (obstacle)
      say(
        `Agents run in a sandbox, and their tasks will wait until there can be one: ${obstacle.text}\n${obstacle.remedy}`,
      );
    const { ready } = backlogOf(workplace);
    const roles = workplace.office.roleNames().map((name) => {
      const role = workplace.office.findRole(name);
      return {
        name,
        runner: role?.runner ?? ('broken' as const),
        command: role?.command,
        ready: ready.get(name)?.count ?? 0,
      };
    });
    return { office: workplace.layout.root, existed, created, roles };
  },
  cli: {
    args: ['dir'],
    prepare: (values) => ({ ...values, dir: values.dir ?? values.office }),
    examples: [
      'intray init my-office',
      'intray init my-office --agent claude',
      'intray init   # in an office that you have run by hand',
    ],
    print({ office, existed, created, roles }, page) {
      const added = created.length > 0 ? ` Added ${created.join(', ')}.` : '';
      page.line(
        existed
          ? `${office} is an office already, and nothing was overwritten.${added}`
          : `Made an office in ${office}.`,
      );
      page.line().line('"intray up" would run:', 'bold');
      page.table(
        roles.map((role) => [role.name, whatRuns(role), role.ready > 0 ? `${plural(role.ready, 'task')} ready` : '']),
        '  ',
      );
      const relative = path.relative('.', office);
      const folder = /^[\w.][\w./-]*$/.test(relative) ? relative : shellQuote(office);
      const hasAgents = roles.some(({ name, runner }) => name === 'orchestrator' && runner !== 'none');
      const steps = hasAgents
        ? ['intray up &', 'intray add orchestrator "What you want done" --wait']
        : [
            "intray role add counter --command 'wc -w'",
            'intray add counter "Count these words"',
            'intray up --drain && intray report',
          ];
      page.line().line('Next:', 'bold');
      for (const step of [...(relative ? [`cd ${folder}`] : []), ...steps]) page.line(`  ${step}`);
    },
  },
});

function starterRoleFiles(): string[] {
  const inPackage = (directory: string): string[] =>
    list(path.join(packageRoot, directory)).map((name) => `${directory}/${name}`);
  return inPackage('roles').flatMap(inPackage);
}

/** A starter role that names a runner of its own keeps it. */
function withRunner(text: string, runner: string): string {
  return readFrontmatter(splitDocument(text)).runner === 'none' ? patched(text, { runner }) : text;
}

function patched(text: string, patch: Patch): string {
  return joinDocument(patchFrontmatter(splitDocument(text), patch));
}

function whatRuns({ runner, command: script }: Initialised['roles'][number]): string {
  if (runner === 'none') return 'nothing (runner: none)';
  if (runner === 'broken') return 'nothing (see: intray check)';
  return runner === 'command' ? `$ ${oneLine(script ?? '', 70)}` : runner;
}

const LOADER =
  '@AGENTS.md\n@DOCS.md\n\nAlso read ../../_shared/COMPANY.md and ../../_shared/WORKFLOWS.md before you start.\n';

export const roleAdd = operation({
  name: 'role_add',
  summary: 'Add a role',
  input: v.strictObject({
    name: words("the role's name"),
    runner: v.optional(described(v.picklist(['command', ...AGENT_RUNNERS, 'none']), 'what does its work')),
    command: v.optional(words('a shell command that gets each task on stdin and prints the report')),
    delegates_to: v.optional(
      described(v.array(v.string()), 'a role that it may hand work to, which makes it a manager'),
    ),
    manager: v.optional(described(v.array(v.string()), 'a role that may hand work to it')),
  }),
  allowed: people,
  async run({ workplace: { office } }, input): Promise<{ name: string; file: string }> {
    const name = roleName(input.name);
    const { command, runner = command ? 'command' : 'none' } = input;
    const problem = roleNameProblem(name);
    if (problem) throw new UsageError(problem);
    if ((runner === 'command') !== (command !== undefined))
      throw new UsageError('The runner "command" and a command go together.');
    if (office.hasRole(name)) throw new Refusal(`There is a role "${name}" already.`);
    const managers = (input.manager ?? []).map((manager) => office.role(manager));
    const delegates_to = input.delegates_to?.flatMap((list) => list.split(',')).map((role) => office.role(role).name);
    const body = `\n# ${name}\n\nSay here what this role is for, how it works, and what its reports must contain.\n`;
    const settings = patchFrontmatter(splitDocument(body), { runner, command, delegates_to });
    const directory = path.join(office.root, 'roles', name);
    // AGENTS.md comes last: it is what makes the folder a role.
    const files = {
      'DOCS.md': `# What ${name} has learned\n\n`,
      'CLAUDE.md': LOADER,
      'AGENTS.md': joinDocument(settings),
    };
    for (const [file, text] of Object.entries(files)) {
      if (!exists(path.join(directory, file))) await writeDurably(path.join(directory, file), text);
    }
    for (const manager of managers) {
      const file = path.join(manager.directory, 'AGENTS.md');
      const patch = { delegates_to: [...new Set([...manager.delegates_to, name])] };
      await writeDurably(file, patched(readText(file) ?? '', patch), stat(file)?.mode);
    }
    return { name, file: path.join(directory, 'AGENTS.md') };
  },
  cli: {
    args: ['name'],
    examples: [
      "intray role add counter --command 'wc -w'",
      'intray role add translator --runner claude --manager pm-app',
    ],
    print: ({ file }, page) => page.line(file),
  },
});
