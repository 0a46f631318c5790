// Settings of a confined role that would not do what they seem to.

import path from 'node:path';
import type { Office } from '../../office/office.js';
import { resolveFrom } from '../../office/paths.js';
import type { Role } from '../../office/role.js';
import { variablesOf } from '../../run/agent.js';
import { stat } from '../../sys/read.js';
import { follow } from '../../sys/sandbox/resolve.js';
import { isWithin } from '../../sys/sandbox/sandbox.js';
import { FORGE_TOKENS } from '../../sys/secrets/variables.js';
import type { Check } from './finding.js';
import { faultIn } from './finding.js';

export const confinedRoles: Check = ({ office }) =>
  office
    .roles()
    .filter((role) => office.isConfined(role))
    .flatMap((role) => {
      const causes = [...forgeTokens(role), ...missingPaths(office, role), ...openedRepositories(office, role)];
      return causes.flatMap((cause) => faultIn(path.join(role.directory, 'AGENTS.md'), cause, 'warning'));
    });

function forgeTokens(role: Role): string[] {
  const named = variablesOf(role).filter((name) => FORGE_TOKENS.includes(name));
  return named.map(
    (name) => `${name} is a forge's token, and is withheld from a run in a sandbox. Take it out of "env:".`,
  );
}

function missingPaths({ root }: Office, role: Role): string[] {
  return (['readable', 'writable'] as const).flatMap((key) =>
    role[key]
      .filter((typed) => !stat(resolveFrom(root, typed)))
      .map((typed) => `${key}: ${typed} does not exist, so a run is not given it. Create it, or correct the path.`),
  );
}

function openedRepositories(office: Office, role: Role): string[] {
  const given = [...role.writable, role.workdir ?? []]
    .flat()
    .map((typed) => follow(resolveFrom(office.root, typed)).real);
  const opened = [...(office.reposFile.read().value?.values() ?? [])].filter((repo) =>
    given.some((folder) => isWithin(follow(repo.path).real, folder)),
  );
  return opened.map(
    ({ name }) =>
      `Its workdir or a writable folder is your own checkout of ${name}, which a run can then change unchecked. Use "repo: ${name}" instead.`,
  );
}
