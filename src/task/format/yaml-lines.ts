// The line-level shape of YAML as people type it, shared by the reader and the editor.

/** `head` is the line up to its value. */
type KeyLine = { indent: string; key: string; head: string; value: string };

/** Letters of most scripts. `\p{L}` would take a command milliseconds to compile. */
const LETTER = /\w\u00c0-\u167f\u1e00-\u1fff\u3005\u3040-\udfff\uf900-\ufaff\uff10-\uff19\uff21-\uff5a\uff66-\uff9f/
  .source;
const KEY_LINE = new RegExp(`^(\\s*)(["']?)([${LETTER}][${LETTER} ./-]{0,99})\\2[ \\t]*[:：](?!//)\\s*`);

export function parseKeyLine(line: string): KeyLine | undefined {
  const [head, indent = '', , key = ''] = KEY_LINE.exec(line) ?? [];
  return head === undefined ? undefined : { indent, key: key.trimEnd(), head, value: line.slice(head.length) };
}

/** `Not-Before` is `not_before`. */
export function canonicalKey(key: string): string {
  return key.normalize('NFKC').toLowerCase().replaceAll(/[ -]/g, '_');
}

export function isBlankOrComment(line: string): boolean {
  return /^\s*(#|$)/.test(line);
}

export function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

/** Cuts a trailing comment off. In prose `#12` is text, and so is anything between quotes. */
export function splitComment(value: string, prose: boolean): [value: string, comment: string] {
  if (!value.includes('#')) return [value.trimEnd(), value.slice(value.trimEnd().length)];
  const tokens = prose ? /"[^"]*"|'[^']*'|(?:^|\s)#(?=\s+\D|\s*$)/g : /"[^"]*"|'[^']*'|(?:^|\s)#/g;
  const at = [...value.matchAll(tokens)].find(([token]) => token.endsWith('#'))?.index ?? value.length;
  const kept = value.slice(0, at).trimEnd();
  return [kept, value.slice(kept.length)];
}

/** A YAML string that every reader takes as exactly `text`. */
export function quote(text: string): string {
  return JSON.stringify(text).replaceAll(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

// YAML in flow style, `{key: value, ...}`, which includes JSON. It does not go by lines, so an edit needs its tokens.

/** Offsets into the text. `comma` is that of the comma that follows the entry. */
export type FlowEntry = {
  key: string;
  start: number;
  colon?: number;
  valueStart?: number;
  end: number;
  comma?: number;
};
export type Flow = { entries: FlowEntry[]; close: number };

const PLAIN = /(?:[^\s[\]{},:]|:(?![\s[\]{},])|\s+(?=[^\s#[\]{},:]))+/.source;
const TOKEN = new RegExp(String.raw`\s+|#.*|"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*'|[[\]{},:]|![^\s[\]{},]*|${PLAIN}`, 'y');

/** Where the brace is, if the whole text is one mapping in flow style. */
export function flowMappingStart(text: string): number | undefined {
  const start = /^(?:\s|#.*\r?\n|---(?=\s))*/.exec(text)?.[0].length ?? 0;
  return text[start] === '{' ? start : undefined;
}

/** The collection whose bracket is at `start`. Undefined if it is never closed. */
export function scanFlow(text: string, start: number): Flow | undefined {
  const entries: FlowEntry[] = [];
  let depth = 1;
  TOKEN.lastIndex = start + 1;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [token, at, last] = [match[0], match.index, entries.at(-1)];
    if (/^[\s#]/.test(token)) continue;
    if ((token === '}' || token === ']') && --depth === 0) return { entries, close: at };
    const end = at + token.length;
    if (!last || last.comma !== undefined) entries.push({ key: token.replace(/^(["'])(.*)\1$/, '$2'), start: at, end });
    else if (depth === 1 && token === ',') last.comma = at;
    else {
      if (last.colon !== undefined) last.valueStart ??= at;
      else if (token === ':') last.colon = at;
      last.end = end;
    }
    if (token === '{' || token === '[') depth++;
  }
  return undefined;
}
