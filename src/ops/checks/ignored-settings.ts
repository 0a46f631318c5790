// Keys that nothing reads. They may be another tool's, so the office runs on, and only `check` names them.
import { partiesOf } from '../../features/handoff/repos.js';
import { COMPANY_KEYS } from '../../office/company.js';
import type { Office } from '../../office/office.js';
import { REPO_KEYS } from '../../office/repos.js';
import { roleSettings } from '../../office/role.js';
import type { SettingsFile } from '../../office/settings-file.js';
import { readText } from '../../sys/read.js';
import { didYouMean, isMisspellingOf, nearest } from '../../sys/suggest.js';
import { splitDocument } from '../../task/format/document.js';
import { canonicalKey, parseKeyLine } from '../../task/format/yaml-lines.js';
import { readFrontmatter, readYaml } from '../../task/format/yaml-read.js';
import type { Finding } from './finding.js';

type Fault = Omit<Finding, 'file'>;

/** Labels, and what agent CLIs keep in their own agents' files. */
const HARMLESS = ['name', 'title', 'description', 'tags', 'color', 'mode', 'temperature', 'permission'];

/** A shorter word is two letters away from too many others. */
const SHORTEST_SURE_SLIP = 6;

/** For a file that could be read. */
export function ignoredSettings(office: Office, file: SettingsFile<unknown>): Finding[] {
  const text = readText(file.path) ?? '';
  const known = file === office.companyFile ? COMPANY_KEYS : Object.keys(roleSettings.entries);
  const faults = file === office.reposFile ? inRepos(office, text) : inFrontmatter(text, known);
  return faults.map((fault) => ({ ...fault, file: file.path }));
}

function inFrontmatter(text: string, known: string[]): Fault[] {
  const document = splitDocument(text);
  // The pruning reports a slip for its own key.
  const keys = Object.keys(readFrontmatter(document)).filter(
    (key) => !(known.includes('keep') && isMisspellingOf(key, 'keep')),
  );
  if (document.closing) return unknownAmong(keys, known);
  const [, below = ''] = /^-{3,}\s*\n(.*)/m.exec(document.body) ?? [];
  const stray = [below, document.body.trimStart()]
    .map((line) => canonicalKey(parseKeyLine(line)?.key ?? ''))
    .find((key) => known.includes(key));
  if (!stray) return [];
  const remedy = 'Put the settings between two "---" lines at the very top, with nothing above them.';
  return [{ level: 'settings', text: `"${stray}" is ignored, since it is not in the frontmatter. ${remedy}` }];
}

function inRepos(office: Office, text: string): Fault[] {
  const ofEach = [...partiesOf(office).values()].flatMap(({ problem, ...party }) => {
    const data = problem ? {} : (office.repos.get(party.name)?.data ?? {});
    const keys = Object.keys(data).filter((key) => data[key] !== null);
    // A party has each key that handoffs have read.
    const known = [...new Set([...REPO_KEYS, ...Object.keys(party)])].filter((key) => key !== 'name');
    return unknownAmong(keys, known).map((fault) => ({ ...fault, text: `${party.name}: ${fault.text}` }));
  });
  return [...unknownAmong(Object.keys(readYaml(text)), ['repos']), ...ofEach];
}

function unknownAmong(keys: string[], known: string[]): Fault[] {
  return keys
    .filter((key) => !known.includes(key) && !HARMLESS.includes(key))
    .map((key) => ({
      level: key.length >= SHORTEST_SURE_SLIP && nearest(key, known) ? 'settings' : 'warning',
      text: `There is no setting "${key}", so it is ignored. ${didYouMean(key, known)}`,
    }));
}
