// What `check` asks of COMPANY.md, repos.yaml and the roles.

import path from 'node:path';
import { originHas } from '../../git/base.js';
import { commitOf } from '../../git/git.js';
import { refuseWithoutLfs } from '../../git/lfs.js';
import { openRepository } from '../../git/repository.js';
import { COMPANY_KEYS } from '../../office/company.js';
import type { Office } from '../../office/office.js';
import { resolveFrom } from '../../office/paths.js';
import { REPO_KEYS, type Repo } from '../../office/repos.js';
import { roleSettings } from '../../office/role.js';
import type { SettingsFile } from '../../office/settings-file.js';
import { messageOf } from '../../sys/errors.js';
import { readText, stat } from '../../sys/read.js';
import { didYouMean, isMisspellingOf, nearest } from '../../sys/text.js';
import { splitDocument } from '../../task/format/document.js';
import { roleName } from '../../task/format/values.js';
import { canonicalKey, parseKeyLine } from '../../task/format/yaml-lines.js';
import { readFrontmatter, readYaml } from '../../task/format/yaml-read.js';
import { ORCHESTRATOR } from '../../task/task.js';
import type { Feature } from '../base/feature.js';
import { type Check, type Findings, faultIn } from './finding.js';

export const readableSettings: Check = ({ office }, features) =>
  office.settingsFiles().flatMap((file) => {
    const { problem } = file.read();
    return problem ? faultIn(file.path, problem) : ignoredSettings(office, file, features);
  });

export const roleReferences: Check = ({ office }) =>
  office.roles().flatMap(({ directory, delegates_to, workdir, repo }) => {
    const texts = delegates_to
      .filter((role) => !office.hasRole(role))
      .map((role) => `delegates_to: ${office.noSuchRole(role)}`);
    const unknown = repo && office.repoProblem(repo);
    if (unknown) texts.push(`repo: ${unknown}`);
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
  const unusable = await openRepository(path)
    .then((owner) => refuseWithoutLfs(owner, owner.top))
    .then(() => undefined, messageOf);
  if (unusable) return unusable;
  if (base === undefined)
    return (await commitOf(path, 'HEAD')) ? undefined : `${path} has no commit yet. Make a first one.`;
  const found = (await commitOf(path, base)) ?? (await commitOf(path, `origin/${base}`));
  return found || (await originHas(path, base)) ? undefined : `It has no branch "${base}". Correct "base:".`;
}

// Keys that nothing reads. They may be another tool's, so the office runs on, and only `check` names them.

type Fault = { text: string; level?: 'warning' };

/** Labels, and what agent CLIs keep in their own agents' files. */
const HARMLESS = ['name', 'title', 'description', 'tags', 'color', 'mode', 'temperature', 'permission'];

/** A shorter word is two letters away from too many others. */
const SHORTEST_SURE_MISSPELLING = 6;

/** For a file that could be read. */
function ignoredSettings(office: Office, file: SettingsFile<unknown>, features: readonly Feature[]): Findings {
  const text = readText(file.path) ?? '';
  const keysOf = (where: 'company' | 'repo'): string[] => features.flatMap(({ settings }) => settings?.[where] ?? []);
  const faults =
    file === office.reposFile
      ? inRepos(office, text, keysOf('repo'))
      : file === office.companyFile
        ? inFrontmatter(text, COMPANY_KEYS, keysOf('company'))
        : inFrontmatter(text, Object.keys(roleSettings.entries), []);
  return faults.flatMap((fault) => faultIn(file.path, fault.text, fault.level));
}

function inFrontmatter(text: string, own: string[], ofFeatures: string[]): Fault[] {
  const [document, known] = [splitDocument(text), [...own, ...ofFeatures]];
  if (document.closing) return unknownAmong(Object.keys(readFrontmatter(document)), own, ofFeatures);
  const [, below = ''] = /^-{3,}\s*\n(.*)/m.exec(document.body) ?? [];
  const stray = [below, document.body.trimStart()]
    .map((line) => canonicalKey(parseKeyLine(line)?.key ?? ''))
    .find((key) => known.includes(key));
  if (!stray) return [];
  const remedy = 'Put the settings between two "---" lines at the very top, with nothing above them.';
  return [{ text: `"${stray}" is ignored, since it is not in the frontmatter. ${remedy}` }];
}

function inRepos(office: Office, text: string, ofFeatures: string[]): Fault[] {
  const ofEach = [...office.repos.values()].flatMap(({ name, data }) => {
    const keys = Object.keys(data).filter((key) => data[key] !== null);
    return unknownAmong(keys, REPO_KEYS, ofFeatures).map((fault) => ({ ...fault, text: `${name}: ${fault.text}` }));
  });
  return [...unknownAmong(Object.keys(readYaml(text)), ['repos'], []), ...ofEach];
}

/** A feature reports a plain misspelling of one of its own keys itself. */
function unknownAmong(keys: string[], own: string[], ofFeatures: string[]): Fault[] {
  const known = [...own, ...ofFeatures];
  return keys
    .filter((key) => !ofFeatures.some((other) => isMisspellingOf(key, other)))
    .filter((key) => !known.includes(key) && !HARMLESS.includes(key))
    .map((key) => ({
      level: key.length >= SHORTEST_SURE_MISSPELLING && nearest(key, known) ? undefined : 'warning',
      text: `There is no setting "${key}", so it is ignored. ${didYouMean(key, known)}`,
    }));
}
