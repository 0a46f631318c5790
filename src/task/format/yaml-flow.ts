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
