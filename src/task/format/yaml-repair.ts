// Turns YAML as people type it into YAML that means what they meant. Line numbers stay, and the file is not touched.
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { scanFlow } from './yaml-flow.js';
import { canonicalKey, indentOf, isBlankOrComment, parseKeyLine, quote, splitComment } from './yaml-lines.js';

/** Keys whose values are free text or shell commands, where `:`, `#`, `*` and `[` are only characters. */
const PROSE = new Set(['title', 'command', 'on_kick', 'verify', 'apply', 'schedule', 'description']);
const LISTS_OF_PROSE = new Set(['verify', 'apply']);
const SHELL_TEST = /^\[\[|^\[ +[-!]|^\[ [^,]* (!?=|-(eq|ne|[gl][te])) /;

/** `keys` are those at the top level that stand on a line of their own, where an edit can find them. */
export function repairYaml(text: string): { yaml: string; keys: Set<string> } {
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
