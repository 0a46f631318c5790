import path from 'node:path';
import * as v from 'valibot';
import { AGENT_RUNNERS, roleNameProblem } from '../office/role.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { exists, readText, stat } from '../sys/read.js';
import { writeDurably } from '../sys/write.js';
import { joinDocument, splitDocument } from '../task/format/document.js';
import { roleName } from '../task/format/values.js';
import { patchFrontmatter } from '../task/format/yaml-edit.js';
import { type Command, commandFor } from './base/command.js';
import { described, operation, people, words } from './base/operation.js';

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
      await writeDurably(
        file,
        joinDocument(patchFrontmatter(splitDocument(readText(file) ?? ''), patch)),
        stat(file)?.mode,
      );
    }
    return { name, file: path.join(directory, 'AGENTS.md') };
  },
});

export const command: Command = commandFor(roleAdd, {
  args: ['name'],
  examples: [
    "intray role add counter --command 'wc -w'",
    'intray role add translator --runner claude --manager pm-app',
  ],
  print: ({ file }, page) => page.line(file),
});
