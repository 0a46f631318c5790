// Every scalar is read as the text that was typed, so `010` and `10:30` stay what they are.
import matter from 'gray-matter';
import { FAILSAFE_SCHEMA, load, type State, Type, YAMLException } from 'js-yaml';
import { BadFile } from '../../sys/errors.js';
import { oneLine } from '../../sys/text.js';
import { MAX_FRONTMATTER_BYTES } from '../limits.js';
import type { Document } from './document.js';
import { flowMappingStart } from './yaml-flow.js';
import { canonicalKey, isBlankOrComment, parseKeyLine } from './yaml-lines.js';
import { repairYaml } from './yaml-repair.js';

export type Data = Record<string, unknown>;

const NO_ALIASES = 'YAML anchors and aliases (&name, *name) are not allowed. Write the value out, or put it in quotes.';

/** Inside brackets, where no line is repaired, a bare `null` is no value either. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('tag:yaml.org,2002:null', {
      kind: 'scalar',
      resolve: (text) => /^(?:~|null)$/i.test(text),
      construct: () => null,
    }),
  ],
});

export function readFrontmatter({ opening, frontmatter }: Document, maxBytes: number = MAX_FRONTMATTER_BYTES): Data {
  if (Buffer.byteLength(frontmatter) > maxBytes) throw frontmatterTooLarge();
  const simple = readSimple(frontmatter);
  if (simple) return simple;
  // gray-matter gets fences of our own making: it would evaluate a header that is opened with `---js`.
  const firstLine = opening.split('\n').length;
  const engines = { yaml: (): Data => readYaml(frontmatter, firstLine) };
  // No line may look like a fence to it, and its search for comments is quadratic in a run of blank lines.
  const filled = frontmatter.split(/[\r\n\u2028\u2029]/).filter((line) => line.trim() !== '');
  return matter(`---\n ${filled.join('\n ')}\n---\n`, { engines }).data;
}

/** A key in lower case, and words or a quoted string in which nothing means anything to YAML. */
const SIMPLE_LINE =
  /([a-z][a-z_]{0,99}): (?:(\w|[\w\u3041-\u9fff][ !$-~\u3001-\u9fff]*[!$-~\u3001-\u9fff])|"([ !$-[\]-~\u3001-\u9fff]+)")\n/y;

/** Most headers are written by intray and hold only such lines, which are ten times as quick to read without YAML. */
function readSimple(frontmatter: string): Data | undefined {
  const data: Data = {};
  for (SIMPLE_LINE.lastIndex = 0; SIMPLE_LINE.lastIndex < frontmatter.length; ) {
    const line = SIMPLE_LINE.exec(frontmatter);
    const [key, value] = [line?.[1] ?? '', line?.[2] ?? line?.[3] ?? ''];
    if (!line || key in data || value.toLowerCase() === 'null') return undefined;
    data[key] = value;
  }
  return data;
}

export function frontmatterTooLarge(): BadFile {
  return new BadFile('Its frontmatter is over the limit of 64 KiB. Move the long values into the body.');
}

/** Reads a mapping. `firstLine` is where the text begins in its file. Keys with no value are left out. */
export function readYaml(text: string, firstLine: number = 1): Data {
  const lines = (firstLine === 1 ? text.replace(/^\uFEFF/, '') : text).split(/\r?\n/);
  const fault = (line: number, reason: string): BadFile =>
    new BadFile(
      `Line ${firstLine + line} is not valid YAML (${reason}). ` +
        'Write each setting once, as "key: value", and end frontmatter with a "---" line.',
    );
  // YAML would see two lines where an edit sees one.
  const broken = lines.findIndex((line) => line.includes('\r'));
  if (broken >= 0)
    throw new BadFile(`Line ${firstLine + broken} holds a bare CR. Save the file with LF or CRLF line ends.`);
  const first = lines.findIndex((line) => !isBlankOrComment(line) && line.trim() !== '---');
  if (first < 0) return {};
  const whole = lines.join('\n');
  const isFlow = flowMappingStart(whole) !== undefined;
  if (!isFlow && !parseKeyLine(lines[first] ?? '')) throw fault(first, 'a key was expected');
  try {
    const { yaml, keys } = isFlow ? { yaml: whole, keys: undefined } : repairYaml(whole);
    const data = load(yaml, { schema: SCHEMA, listener: refuseAnchors }) as Data;
    if (keys) refuseHiddenKeys(data, keys);
    const entries = keys ? Object.entries(data) : canonicalEntries(data);
    return Object.fromEntries(entries.filter(([, value]) => value !== null));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw error.reason.includes('alias') ? new BadFile(NO_ALIASES) : fault(error.mark?.line ?? 0, error.reason);
  }
}

function canonicalEntries(data: Data): [string, unknown][] {
  const entries = new Map<string, unknown>();
  for (const [typed, value] of Object.entries(data)) {
    const key = canonicalKey(typed);
    // YAML takes `{approval:required}` for one long key.
    if (/[:：]/.test(typed) && value === null)
      throw new BadFile(`"${oneLine(typed, 80)}" has no value. Inside braces, write a ":" and a space after each key.`);
    if (entries.has(key)) throw new BadFile(`"${oneLine(key, 80)}" is there twice. Write each setting once.`);
    entries.set(key, value);
  }
  return [...entries];
}

/** Keys are changed line by line, so YAML and the lines must agree on which there are. */
function refuseHiddenKeys(data: Data, onLines: Set<string>): void {
  const disputed = [...Object.keys(data), ...onLines].find(
    (key) => onLines.has(key) !== Object.hasOwn(data, key) && /^[a-z_]+$/.test(key),
  );
  if (!disputed) return;
  throw new BadFile(
    `It is unclear whether "${disputed}" is a key. Start its line with "${disputed}: ", or indent it if it is part of a value.`,
  );
}

function refuseAnchors(_event: string, state: State): void {
  if ((state as { anchor?: string | null }).anchor) throw new BadFile(NO_ALIASES);
}
