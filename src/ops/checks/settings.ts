import path from 'node:path';
import { commitOf, tryGit } from '../../git/git.js';
import { resolveFrom } from '../../office/paths.js';
import type { Repo } from '../../office/repos.js';
import { stat } from '../../sys/read.js';
import { roleName } from '../../task/format/values.js';
import { ORCHESTRATOR } from '../../task/task.js';
import { type Check, faultIn } from './finding.js';
import { ignoredSettings } from './ignored-settings.js';

export const readableSettings: Check = ({ office }, features) =>
  office.settingsFiles().flatMap((file) => {
    const { problem } = file.read();
    return problem ? faultIn(file.path, problem) : ignoredSettings(office, file, features);
  });

export const roleReferences: Check = ({ office }) =>
  office.roles().flatMap(({ directory, delegates_to, workdir }) => {
    const texts = delegates_to
      .filter((role) => !office.hasRole(role))
      .map((role) => `delegates_to: ${office.noSuchRole(role)}`);
    const place = workdir && resolveFrom(office.root, workdir);
    if (place && !stat(place)?.isDirectory())
      texts.push(`Its workdir, ${place}, does not exist. Create it, or correct the path.`);
    return texts.flatMap((text) => faultIn(path.join(directory, 'AGENTS.md'), text));
  });

export const routes: Check = ({ office }) => {
  const allowed = office.findRole(ORCHESTRATOR)?.delegates_to ?? [];
  return Object.keys(office.companyFile.read().value?.routes ?? {})
    .map(roleName)
    .filter((role) => !office.hasRole(role) || !allowed.includes(role))
    .map((role) =>
      office.hasRole(role)
        ? `Add ${role} to the orchestrator's delegates_to, or its route is not used.`
        : office.noSuchRole(role),
    )
    .flatMap((text) => faultIn(office.companyFile.path, `routes: ${text}`));
};

export const repositories: Check = async ({ office: { reposFile } }) => {
  const findings = [...(reposFile.read().value?.values() ?? [])].map(async (repo) => {
    const problem = await problemOf(repo);
    // Another clone of the office may be the one that has it.
    return faultIn(reposFile.path, problem && `${repo.name}: ${problem}`, stat(repo.path) ? undefined : 'warning');
  });
  return (await Promise.all(findings)).flat();
};

async function problemOf({ path, base }: Repo): Promise<string | undefined> {
  if (!stat(path)?.isDirectory()) return `${path} does not exist. Clone it there, or correct the path.`;
  if (!(await tryGit(path, ['rev-parse', '--git-dir'])))
    return `${path} is not a git repository. Run "git init" in it.`;
  if (base === undefined)
    return (await commitOf(path, 'HEAD')) ? undefined : `${path} has no commit yet. Make a first one.`;
  const found = (await commitOf(path, base)) ?? (await commitOf(path, `origin/${base}`));
  return found ? undefined : `It has no branch "${base}". Correct "base:".`;
}
