// Changes one entry's keys. In a block list, which is how people write it, every other byte stays.
import { isDeepStrictEqual } from 'node:util';
import { patchFrontmatter } from '../../../task/format/yaml-edit.js';
import { canonicalKey, indentOf, isBlankOrComment, parseKeyLine } from '../../../task/format/yaml-lines.js';
import { BadQueue, type BatchEntry, type EntryChange, type EntryFields, readEntries } from './entries.js';

export async function editEntry(text: string, count: number, entry: BatchEntry, change: EntryChange): Promise<string> {
  const bom = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const body = `${text.slice(bom.length)}${text.endsWith('\n') ? '' : eol}`;
  const wanted = changed(entry.fields, change);
  const lines = body.split(/(?<=\n)/);
  const items = blockItems(lines);
  const [start, end] = (items.length === count && items[entry.index]) || [];
  if (start !== undefined) {
    const item = editItem(lines.slice(start, end), change, eol);
    if (says(`tasks:\n${item}`, 0, wanted))
      return bom + lines.slice(0, start).join('') + item + lines.slice(end).join('');
  }
  const whole = body.replaceAll('\r\n', '\n');
  const printed = editJson(whole, entry.index, change) ?? (await editDocument(whole, entry.index, change));
  if (printed && says(printed, entry.index, wanted)) return bom + printed.replaceAll('\n', eol);
  throw new BadQueue(`Entry ${entry.index + 1} cannot be updated safely. Write it as "- url: <link>", one key a line.`);
}

export function changed(fields: EntryFields, change: EntryChange): EntryFields {
  const all = Object.entries({ ...fields, ...change }).filter(([, value]) => value !== undefined);
  return Object.fromEntries(all.map(([key, value]) => [key, String(value)]));
}

function says(text: string, index: number, fields: EntryFields): boolean {
  try {
    return isDeepStrictEqual(readEntries(text)[index]?.fields, fields);
  } catch (error) {
    if (error instanceof BadQueue) return false;
    throw error;
  }
}

/** The lines of each `- ` item under `tasks:`, less the comments that follow it. */
function blockItems(lines: string[]): [start: number, end: number][] {
  const top = indentOf(lines.find((line) => parseKeyLine(line)) ?? '');
  const key = lines.findIndex(
    (line) => indentOf(line) === top && canonicalKey(parseKeyLine(line)?.key ?? '') === 'tasks',
  );
  const items: [number, number][] = [];
  let dashIndent: number | undefined;
  for (let index = key + 1; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (isBlankOrComment(line)) continue;
    const indent = indentOf(line);
    dashIndent ??= indent;
    const last = items.at(-1);
    if (indent === dashIndent && /^\s*-\s/.test(line)) items.push([index, index + 1]);
    else if (indent > dashIndent && last) last[1] = index + 1;
    else break;
  }
  return items;
}

/** With its dash blanked out, an item is a plain mapping. */
function editItem([first = '', ...rest]: string[], change: EntryChange, eol: '\n' | '\r\n'): string {
  const patch = (frontmatter: string): string =>
    patchFrontmatter({ opening: '', frontmatter, closing: '', body: '', eol }, change).frontmatter;
  const dash = /^\s*-[^\S\r\n]*/.exec(first)?.[0] ?? '';
  const content = first.slice(dash.length);
  if (isBlankOrComment(content)) return first + patch(rest.join(''));
  const second = rest.find((line) => !isBlankOrComment(line));
  const indent = second?.slice(0, indentOf(second)) ?? dash.replace('-', ' ');
  const mapping = `${indent}${parseKeyLine(content) ? '' : 'url: '}${content}${rest.join('')}`;
  return patch(mapping).replace(/^[^\S\r\n]*(?=[^\s#])/m, dash);
}

/** A file in JSON stays JSON, for the program that wrote it. Undefined for any other. */
function editJson(text: string, index: number, change: EntryChange): string | undefined {
  let data: { tasks?: (string | object)[] };
  try {
    data = JSON.parse(text);
  } catch {
    return undefined;
  }
  const item = data.tasks?.[index];
  data.tasks?.splice(index, 1, { ...(typeof item === 'string' ? { url: item } : item), ...change });
  return `${JSON.stringify(data, undefined, /\n([ \t]+)\S/.exec(text)?.[1])}\n`;
}

/** For `[...]` and `{...}`. The library keeps comments and key order, but not spacing, and is many times slower. */
async function editDocument(text: string, index: number, change: EntryChange): Promise<string | undefined> {
  const { isScalar, parseDocument } = await import('yaml');
  const document = parseDocument(text);
  const item = document.getIn(['tasks', index], true);
  if (document.errors.length > 0 || !item) return undefined;
  if (isScalar(item)) document.setIn(['tasks', index], document.createNode({ url: item }));
  for (const [key, value] of Object.entries(change)) {
    if (value === undefined) document.deleteIn(['tasks', index, key]);
    else document.setIn(['tasks', index, key], value);
  }
  return document.toString({ lineWidth: 0 });
}
