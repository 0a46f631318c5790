// Keys that nothing reads. They may be another tool's, so the office runs on, and only `check` names them.

import { COMPANY_KEYS } from '../../office/company.js';
import type { Office } from '../../office/office.js';
import { REPO_KEYS } from '../../office/repos.js';
import { roleSettings } from '../../office/role.js';
import type { SettingsFile } from '../../office/settings-file.js';
import { readText } from '../../sys/read.js';
import { didYouMean, isMisspellingOf, nearest } from '../../sys/text.js';
import { splitDocument } from '../../task/format/document.js';
import { canonicalKey, parseKeyLine } from '../../task/format/yaml-lines.js';
import { readFrontmatter, readYaml } from '../../task/format/yaml-read.js';
import type { Feature } from '../base/feature.js';
import { type Findings, faultIn } from './finding.js';

type Fault = { text: string; level?: 'warning' };

/** Labels, and what agent CLIs keep in their own agents' files. */
const HARMLESS = ['name', 'title', 'description', 'tags', 'color', 'mode', 'temperature', 'permission'];

/** A shorter word is two letters away from too many others. */
const SHORTEST_SURE_MISSPELLING = 6;

/** For a file that could be read. */
export function ignoredSettings(office: Office, file: SettingsFile<unknown>, features: readonly Feature[]): Findings {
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
