import fs from 'node:fs';
import path from 'node:path';
import type { Office } from '../../office/office.js';
import { resolveFrom } from '../../office/paths.js';
import { isAgent, type Role } from '../../office/role.js';
import type { FileFault } from '../../org/patrol/files.js';
import { optionsOf, variablesOf } from '../../run/agent.js';
import { MAX_DOCS_BYTES } from '../../run/prompt.js';
import { notInstalled } from '../../runners/agent/cli.js';
import { type AgentName, agentClis } from '../../runners/table.js';
import { GONE, messageOf, tolerating } from '../../sys/errors.js';
import { findProgram } from '../../sys/processes/find-program.js';
import { list, readBytes } from '../../sys/read.js';
import { tokensIn } from '../../sys/secrets/shapes.js';
import { OFFICE_TOKENS } from '../../sys/secrets/variables.js';
import { decodeText } from '../../task/format/document.js';
import { defineProblem } from '../../task/problem.js';
import { type Check, type Findings, faultIn } from './finding.js';

/** The files that go to a model with every run. */
export const instructionFiles: Check = ({ office }) => {
  const inRoles = list(path.join(office.root, 'roles')).flatMap((role) => [
    `roles/${role}/AGENTS.md`,
    `roles/${role}/DOCS.md`,
  ]);
  return ['_shared/COMPANY.md', '_shared/WORKFLOWS.md', ...inRoles].flatMap((name) =>
    findingsIn(path.join(office.root, name)),
  );
};

function findingsIn(file: string): Findings {
  const bytes = readBytes(file) ?? Buffer.alloc(0);
  const remedy = 'Revoke it and delete it here. Secrets belong in the environment; a role names them under "env:".';
  const isLong = file.endsWith('DOCS.md') && bytes.length > MAX_DOCS_BYTES;
  const findings = [
    ...tokensIn(bytes.toString()).flatMap(({ kind, line }) =>
      faultIn(file, `Line ${line} holds what looks like a secret (${kind}). ${remedy}`),
    ),
    ...faultIn(file, isLong && 'It is over 32 KiB, so runs get only its start and its end. Shorten it.', 'warning'),
  ];
  try {
    // The other two are settings files, and are checked as such.
    if (/(DOCS|WORKFLOWS)\.md$/.test(file)) decodeText(bytes);
    return findings;
  } catch (error) {
    return [...findings, ...faultIn(file, messageOf(error))];
  }
}

/** It has a code of its own, since `doctor` looks into the CLIs itself. */
const cliNotFound = defineProblem<FileFault>('settings.no-cli', { en: ({ cause }) => ({ text: cause }) });

export const agentRoles: Check = ({ office }) => {
  const roles = office.roles().filter(isAgent);
  const missing = roles.map((role) => missingCli(office, role));
  return roles.flatMap((role, index) => {
    const [file, cause] = [path.join(role.directory, 'AGENTS.md'), missing[index]];
    return [
      ...faultIn(file, role.base_url && !role.model && 'It has a base_url, so it needs a "model:" too.'),
      ...faultIn(file, reachesOffice(office, role), 'warning'),
      ...faultIn(file, withheldVariable(role), 'warning'),
      // Said once, however many roles it affects.
      ...(cause && missing.indexOf(cause) === index ? [cliNotFound({ file }, { cause }, { level: 'warning' })] : []),
    ];
  });
};

function missingCli(office: Office, role: Role): string | undefined {
  const cli = agentClis[role.runner as AgentName];
  const { program } = optionsOf(office.root, role);
  return findProgram(program ?? cli.program, process.env.PATH) ? undefined : notInstalled(cli, program);
}

function reachesOffice({ root }: Office, role: Role): string | undefined {
  const real = (directory: string): string =>
    `${tolerating(GONE, () => fs.realpathSync(directory)) ?? directory}/`.replace('//', '/');
  const own = ['roles', '_shared'].map((name) => real(path.join(root, name)));
  const overlaps = (directory: string): boolean =>
    own.some((part) => part.startsWith(directory) || directory.startsWith(part));
  const reach = [role.workdir, ...role.writable].find((typed) => typed && overlaps(real(resolveFrom(root, typed))));
  if (reach === undefined) return undefined;
  const key = reach === role.workdir ? 'workdir' : 'writable folder';
  return `Its ${key}, ${reach}, takes in the office's own roles/ or _shared/, so the agent can edit settings and tasks. Choose a folder apart from them.`;
}

function withheldVariable(role: Role): string | undefined {
  const name = variablesOf(role).find((variable) => OFFICE_TOKENS.test(variable));
  return name && `${name} is the office's own token, and is never passed to a run. Take it out of "env:".`;
}
