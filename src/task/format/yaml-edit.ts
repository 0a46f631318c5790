// Sets keys in place, so that comments, order, spelling and every other key stay byte for byte.
import { BadFile } from '../../sys/errors.js';
import type { Document } from './document.js';
import {
  canonicalKey,
  type Flow,
  type FlowEntry,
  flowMappingStart,
  indentOf,
  isBlankOrComment,
  parseKeyLine,
  quote,
  scanFlow,
  splitComment,
} from './yaml-lines.js';

type Value = string | number | boolean | readonly Value[] | { readonly [key: string]: Value | undefined };

/** A key set to undefined is removed. */
export type Patch = { readonly [key: string]: Value | undefined };

export function patchFrontmatter(document: Document, patch: Patch): Document {
  const brace = flowMappingStart(document.frontmatter);
  return brace === undefined ? patchLines(document, patch) : patchFlow(document, brace, patch);
}

function patchFlow(document: Document, brace: number, patch: Patch): Document {
  let text = document.frontmatter;
  for (const [key, value] of Object.entries(patch)) {
    const flow = scanFlow(text, brace);
    if (!flow) throw new BadFile('Its frontmatter opens a "{" that is never closed. Add the "}".');
    const entry = flow.entries.find((candidate) => canonicalKey(candidate.key) === key);
    if (value === undefined) text = entry ? withoutEntry(text, entry) : text;
    else if (!entry) text = withNewEntry(text, flow, `${key}: ${formatValue(value)}`, document.eol);
    else {
      const head = text.slice(0, entry.valueStart ?? entry.end) + (entry.colon === undefined ? ':' : '');
      text = head.replace(/:$/, ': ') + formatValue(value) + text.slice(entry.end);
    }
  }
  return { ...document, frontmatter: text };
}

function withoutEntry(text: string, { start, end, comma }: FlowEntry): string {
  const before = text.slice(0, start);
  const after = comma === undefined ? text.slice(end) : text.slice(end, comma) + text.slice(comma + 1);
  const lineStart = before.lastIndexOf('\n') + 1;
  const hadOwnLine = before.slice(lineStart).trim() === '' && /^[ \t]*\r?\n/.test(after);
  if (hadOwnLine) return before.slice(0, lineStart) + after.slice(after.indexOf('\n') + 1);
  // A comment must keep a space ahead of it.
  return /^[ \t]*#/.test(after) ? before + after : before + after.replace(/^[ \t]+/, '');
}

/** It gets a line of its own where the closing brace has one. */
function withNewEntry(text: string, { entries, close }: Flow, entry: string, eol: string): string {
  const last = entries.at(-1);
  const comma = last && last.comma === undefined ? ',' : '';
  const [end, closeLine] = [last?.end ?? close, text.lastIndexOf('\n', close) + 1];
  if (!last || closeLine <= (last.comma ?? end)) {
    const at = last?.comma === undefined ? end : last.comma + 1;
    return `${text.slice(0, at)}${comma}${last ? ' ' : ''}${entry}${text.slice(at)}`;
  }
  const indent = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', last.start) + 1))?.[0];
  return text.slice(0, end) + comma + text.slice(end, closeLine) + indent + entry + eol + text.slice(closeLine);
}

function patchLines(document: Document, patch: Patch): Document {
  const lines = document.frontmatter.match(/[^\n]*\n/g) ?? ([] as string[]);
  const indent = /^[^\S\r\n]*/.exec(lines.find((line) => !isBlankOrComment(line)) ?? '')?.[0] ?? '';
  const unwritten = new Map(Object.entries(patch));
  let frontmatter = '';
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const entry = parseKeyLine(line.replace(/\r?\n$/, ''));
    const key = entry?.indent === indent ? canonicalKey(entry.key) : undefined;
    if (!entry || key === undefined || !unwritten.has(key)) {
      frontmatter += line;
      continue;
    }
    const value = unwritten.get(key);
    const comment = splitComment(entry.value, false)[1].replace(/^#/, ' #');
    const eol = line.endsWith('\r\n') ? '\r\n' : '\n';
    if (value !== undefined) frontmatter += `${entry.head.replace(/:$/, ': ')}${formatValue(value)}${comment}${eol}`;
    else if (comment.includes('#')) frontmatter += `${indent}${comment.trimStart()}${eol}`;
    unwritten.delete(key);
    index = lastLineOfEntry(lines, index, indent.length);
  }
  for (const [key, value] of unwritten) {
    if (value !== undefined) frontmatter += `${indent}${key}: ${formatValue(value)}${document.eol}`;
  }
  return { ...document, frontmatter };
}

/** YAML allows more keys than people type, such as `$schema`. A list item or a closing bracket is no key. */
const ANY_OTHER_KEY = /^\s*(?:\?(?:\s|$)|(?!-\s)[^\s\]}].*:(?:\s|$))/s;

function lastLineOfEntry(lines: string[], first: number, indent: number): number {
  let last = first;
  for (let index = first + 1; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (isBlankOrComment(line)) continue;
    if (indentOf(line) <= indent && (parseKeyLine(line) || ANY_OTHER_KEY.test(line))) break;
    last = index;
  }
  return last;
}

const PLAIN = /^(?:[A-Za-zぁ-鿿][\wÀ-ɏぁ-鿿 ./、。()-]*(?<! )|\d{4}-\d\d-\d\d[-T][\w+:-]+\w)$/u;
const TYPED_BY_YAML = /^(?:true|false|yes|no|on|off|y|n|null)$/i;

/** One line that any YAML reader takes the same way. */
function formatValue(value: Value): string {
  if (typeof value === 'string') return PLAIN.test(value) && !TYPED_BY_YAML.test(value) ? value : quote(value);
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return `[${value.map(formatValue).join(', ')}]`;
  const entries = Object.entries(value).flatMap(([key, item]) =>
    item === undefined ? [] : [`${formatValue(key)}: ${formatValue(item)}`],
  );
  return `{${entries.join(', ')}}`;
}
