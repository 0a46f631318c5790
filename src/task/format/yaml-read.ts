// Every scalar is read as the text that was typed, so `010` and `10:30` stay what they are.
import matter from 'gray-matter';
import { FAILSAFE_SCHEMA, load, type State, Type, YAMLException } from 'js-yaml';
import { BadFile } from '../../sys/errors.js';
import { oneLine } from '../../sys/text.js';
import { type Document, MAX_FRONTMATTER_BYTES } from './document.js';
import { readSimpleHeader } from './simple-header.js';
import {
  canonicalKey,
  flowMappingStart,
  indentOf,
  isBlankOrComment,
  parseKeyLine,
  quote,
  scanFlow,
  splitComment,
} from './yaml-lines.js';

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
  const simple = readSimpleHeader(frontmatter);
  if (simple) return simple;
  const fenceLine = opening.split('\n').length - 1;
  if (MISLEADS_GRAY_MATTER.test(frontmatter)) return readYaml(frontmatter, fenceLine + 1);
  // The fences are given in their plain form: gray-matter would evaluate a header that is opened with `---js`.
  return matter(`---\n${frontmatter}\n---\n`, {
    // Without the line end, any line that begins with dashes would close the header, and hide the keys below it.
    delimiters: ['---', '---\n'],
    engines: { yaml: (text) => readYaml(text, fenceLine) },
  }).data;
}

/** Its search for comments swallows what follows a bare CR, and is quadratic in a run of blank lines. */
const MISLEADS_GRAY_MATTER = /\r(?!\n)|\s{200}/;

export function frontmatterTooLarge(): BadFile {
  return new BadFile('Its frontmatter is over the limit of 64 KiB. Move the long values into the body.');
}

/** Reads a mapping. `firstLine` is where the text begins in its file. Keys with no value are left out. */
export function readYaml(text: string, firstLine: number = 1, remedy?: string): Data {
  const lines = (firstLine === 1 ? text.replace(/^\uFEFF/, '') : text).split(/\r?\n/);
  const fault = (line: number, reason: string): BadFile =>
    new BadFile(
      `Line ${firstLine + line} is not valid YAML (${reason}). ` +
        (remedy ?? 'Write each setting once, as "key: value", and end frontmatter with a "---" line.'),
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
    const entries = keys ? Object.entries(data) : canonicalEntries(data, remedy);
    return Object.fromEntries(entries.filter(([, value]) => value !== null));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw error.reason.includes('alias') ? new BadFile(NO_ALIASES) : fault(error.mark?.line ?? 0, error.reason);
  }
}

function canonicalEntries(data: Data, remedy: string = 'Write each setting once.'): [string, unknown][] {
  const entries = new Map<string, unknown>();
  for (const [typed, value] of Object.entries(data)) {
    const key = canonicalKey(typed);
    // YAML takes `{approval:required}` for one long key.
    if (/[:：]/.test(typed) && value === null)
      throw new BadFile(`"${oneLine(typed, 80)}" has no value. Inside braces, write a ":" and a space after each key.`);
    if (entries.has(key)) throw new BadFile(`"${oneLine(key, 80)}" is there twice. ${remedy}`);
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

// Turns YAML as people type it into YAML that means what they meant. Line numbers stay, and the file is not touched.

/** Keys whose values are free text or shell commands, where `:`, `#`, `*` and `[` are only characters. */
const PROSE = new Set(['title', 'command', 'on_kick', 'verify', 'apply', 'schedule', 'description']);
const LISTS_OF_PROSE = new Set(['verify', 'apply']);
const SHELL_TEST = /^\[\[|^\[ +[-!]|^\[ [^,]* (!?=|-(eq|ne|[gl][te])) /;

/** `keys` are those at the top level that stand on a line of their own, where an edit can find them. */
function repairYaml(text: string): { yaml: string; keys: Set<string> } {
  const lines = text.split(/\r?\n/).map((line) => line.replace(/^\s+/, (gap) => gap.replaceAll(/[^ ]/g, '  ')));
  const topIndent = indentOf(lines.find((line) => !isBlankOrComment(line)) ?? '');
  const keys = new Set<string>();
  let listKey = '';
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const item = /^ *-\s+/.exec(line)?.[0];
    const entry = item ? undefined : parseKeyLine(line);
    if (!item && !entry) {
      if (/^ *[[{]/.test(line)) index = lastLineOfFlow(lines, index);
      continue;
    }
    const key = entry?.indent.length === topIndent ? canonicalKey(entry.key) : (entry?.key ?? listKey);
    const head = item?.replace(/\s$/, ' ') ?? `${entry?.indent}${key}: `;
    const value = entry?.value ?? line.slice(item?.length);
    if (entry) listKey = key;
    if (entry?.indent.length === topIndent) keys.add(key);
    // A list item that is itself a mapping has its own keys.
    if (item && !PROSE.has(key) && parseKeyLine(value)) continue;
    const end = splitComment(value, PROSE.has(key))[0] === '' ? index : lastLineOfValue(lines, index);
    lines[index] = head + (end > index ? value : repairValue(value, key, item !== undefined));
    index = end;
  }
  return { yaml: lines.join('\n'), keys };
}

/** Brackets that open on a line of their own. What is between them needs no repair. */
function lastLineOfFlow(lines: string[], first: number): number {
  const rest = lines.slice(first).join('\n');
  return first + rest.slice(0, scanFlow(rest, indentOf(rest))?.close).split('\n').length - 1;
}

/** A value that goes on over further lines is written by someone who knows YAML, and is left alone. */
function lastLineOfValue(lines: string[], first: number): number {
  const indent = indentOf(lines[first] ?? '');
  const isBlock = /[|>][-+\d]*\s*$/.test(lines[first] ?? '');
  let last = first;
  for (let index = first + 1; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (isBlock ? line.trim() === '' : isBlankOrComment(line)) continue;
    if (indentOf(line) <= indent) break;
    last = index;
  }
  return last;
}

function repairValue(typed: string, key: string, isItem: boolean): string {
  const prose = PROSE.has(key);
  const [value] = splitComment(typed, prose);
  if (value === '' || (!prose && /^(~|null)$/i.test(value))) return '';
  // Anchors and aliases go through, for the reader to refuse.
  if (!prose && /^(&[\w-]+(\s|$)|\*[\w-]+$)/.test(value)) return value;
  if (!/^["'[{]/.test(value)) return quote(value);
  const meaning = meaningOf(typed);
  const mayBeList = LISTS_OF_PROSE.has(key) && !isItem && Array.isArray(meaning) && !SHELL_TEST.test(value);
  if (typeof meaning === 'string' || mayBeList || (!prose && meaning !== undefined)) return typed;
  return !prose && /[[, ]\*[\w-]+ *[,\]}]/.test(value) ? typed : quote(value);
}

function meaningOf(value: string): unknown {
  try {
    return (load(`value: ${value}`, { schema: FAILSAFE_SCHEMA }) as { value: unknown }).value;
  } catch {
    return undefined;
  }
}
