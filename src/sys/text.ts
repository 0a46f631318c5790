import { distance } from 'fastest-levenshtein';

const strictUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** The text, with any byte-order mark kept; undefined when the bytes are not UTF-8 text. */
export function decodeUtf8(bytes: Uint8Array): string | undefined {
  if (bytes.includes(0)) return undefined;
  try {
    return strictUtf8.decode(bytes);
  } catch {
    return undefined;
  }
}

/** The longest start of `text` that fits in `maxBytes` of UTF-8, cut between characters. */
export function cutToBytes(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, maxBytes))).read);
}

/** One line of at most `maxLength` characters. */
export function oneLine(text: string, maxLength: number = 200): string {
  if (text.length <= maxLength && !/[^\S \u3000]|^\s|\s$| {2}/.test(text)) return text;
  const start = text.trimStart().slice(0, maxLength * 8);
  const characters = [...start.replaceAll(/[^\S\u3000]+/g, ' ').trimEnd()];
  return characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join('')}…` : characters.join('');
}

/** Makes text inert on a terminal: colour codes go, and other control characters become visible. */
export function printable(text: string): string {
  return (
    text
      // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being removed
      .replaceAll(/\u001b\[[\d;]*m|\r(?=\n)/g, '')
      .replaceAll(/[^\n\t -~\u00a0-\u2029\u202f-\u2065\u206a-\uffff]/g, (control) => {
        const code = control.charCodeAt(0);
        return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd';
      })
  );
}

export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The choice that `word` is most likely a typo for. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  const allowed = word.length < 4 ? 1 : Math.max(2, Math.floor(word.length / 3));
  const ranked = choices.map((choice) => ({ choice, cost: distance(word.toLowerCase(), choice.toLowerCase()) }));
  return ranked.filter(({ cost }) => cost <= allowed).sort((a, b) => a.cost - b.cost)[0]?.choice;
}

/** A sentence to follow a complaint about `word`: the near miss, or else all the choices. */
export function didYouMean(word: string, choices: readonly string[]): string {
  const near = nearest(word, choices);
  if (near) return `Did you mean "${near}"?`;
  return choices.length > 0 ? `Choose from: ${choices.join(', ')}.` : 'There are none yet.';
}

/** Stricter than `nearest`: one letter is wrong, missing or extra, or two are swapped. */
export function isMisspellingOf(word: string, meant: string): boolean {
  const letters = (text: string): string => [...text].sort().join('');
  return (
    Math.abs(word.length - meant.length) <= 1 && distance(word, meant) <= (letters(word) === letters(meant) ? 2 : 1)
  );
}

/** Joins those that say something, with a blank line between them. */
export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.flatMap((text) => (text || '').trim() || []).join('\n\n');
}
