import path from 'node:path';
import { commitOf, tryGit } from '../../git/git.js';
import { resolveFrom } from '../../office/paths.js';
import type { Repo } from '../../office/repos.js';
import { stat } from '../../sys/read.js';
import { roleName } from '../../task/format/values.js';
import { ORCHESTRATOR } from '../../task/task.js';
import type { Check, Finding } from './finding.js';
import { ignoredSettings } from './ignored-settings.js';

export const readableSettings: Check = ({ office }) =>
  office.settingsFiles().flatMap((file): Finding[] => {
    const { problem } = file.read();
    return problem ? [{ level: 'settings', file: file.path, text: problem }] : ignoredSettings(office, file);
  });

export const roleReferences: Check = ({ office }) =>
  office.roles().flatMap(({ directory, delegates_to, workdir }) => {
    const texts = delegates_to
      .filter((role) => !office.hasRole(role))
      .map((role) => `delegates_to: ${office.noSuchRole(role)}`);
    const place = workdir && resolveFrom(office.root, workdir);
    if (place && !stat(place)?.isDirectory())
      texts.push(`Its workdir, ${place}, does not exist. Create it, or correct the path.`);
    return texts.map((text): Finding => ({ level: 'settings', file: path.join(directory, 'AGENTS.md'), text }));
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
    .map((text) => ({ level: 'settings', file: office.companyFile.path, text: `routes: ${text}` }));
};

export const repositories: Check = async ({ office: { reposFile } }) => {
  const findings = [...(reposFile.read().value?.values() ?? [])].map(async (repo): Promise<Finding[]> => {
    const problem = await problemOf(repo);
    // Another clone of the office may be the one that has it.
    const level = stat(repo.path) ? 'settings' : 'warning';
    return problem ? [{ level, file: reposFile.path, text: `${repo.name}: ${problem}` }] : [];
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
