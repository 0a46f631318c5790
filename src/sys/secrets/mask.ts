// Takes secrets out of what runs print, before it is stored or sent anywhere.

import { literal, PRIVATE_KEY, patternOf, removed, SHAPES } from './shapes.js';
import { type Environment, savedSecrets, secretValues } from './variables.js';

/** Longer than any token or private key. */
const LONGEST_HELD_BACK = 16 * 1024;

const STARTS = SHAPES.flatMap(({ starts }) => starts);

/** Names of secrets in settings and login files, which do not say so. */
const IN_LOGINS = ['access', 'refresh', 'Authorization'];

type MaskedStream = { write(chunk: Buffer): void; end(): void };

/** It works on bytes, held one to a character, so that output which is not UTF-8 passes through unharmed. */
export class Secrets {
  private found: { names: Map<string, string>; pattern: RegExp } | undefined;
  private readonly learned = new Map<string, string>();

  /** `named` are variables that hold a secret although their names do not say so. */
  constructor(
    private readonly env: Environment = process.env,
    private readonly named: readonly (string | undefined)[] = [],
  ) {}

  /** From now on, also masks what plain data holds under the name of a secret, as a login file does. */
  learn(data: unknown): void {
    if (typeof data !== 'object' || data === null) return;
    for (const [name, value] of Object.entries(data)) {
      if (typeof value !== 'string') this.learn(value);
      // Codex's `env_key` only names a variable.
      else if (name !== 'env_key')
        for (const [secret] of secretValues({ [name]: value }, IN_LOGINS)) this.learned.set(secret, name);
    }
    this.found = undefined;
  }

  mask(text: string): string {
    return Buffer.from(this.replace(bytesOf(text)), 'latin1').toString();
  }

  /** Masks every string in plain data. */
  maskStrings<T>(data: T): T {
    if (typeof data === 'string') return this.mask(data) as T;
    if (Array.isArray(data)) return data.map((item) => this.maskStrings(item)) as T;
    if (typeof data !== 'object' || data === null) return data;
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, this.maskStrings(value)])) as T;
  }

  /** A secret may be split between chunks, so what could be the start of one waits for the next. */
  stream(sink: (chunk: Buffer) => void): MaskedStream {
    let held = '';
    const pass = (length: number): void => {
      const ready = held.slice(0, length);
      held = held.slice(length);
      if (ready) sink(Buffer.from(this.replace(ready), 'latin1'));
    };
    return {
      write: (chunk) => {
        held += chunk.toString('latin1');
        pass(this.settledLength(held));
      },
      end: () => pass(held.length),
    };
  }

  private get known(): { names: Map<string, string>; pattern: RegExp } {
    if (this.found) return this.found;
    const values = [savedSecrets(), this.env].flatMap((env) => [...secretValues(env, this.named)]);
    const names = new Map([...this.learned, ...values].map(([value, name]) => [bytesOf(value), name]));
    const literals = [...names.keys()].sort((a, b) => b.length - a.length).map(literal);
    const shapes = SHAPES.map((shape) => `(${patternOf(shape)})`);
    this.found = { names, pattern: new RegExp([...literals, ...shapes].join('|'), 'g') };
    return this.found;
  }

  private replace(bytes: string): string {
    const { names, pattern } = this.known;
    return bytes.replace(pattern, (secret: string, ...groups: unknown[]) =>
      removed(names.get(secret) ?? SHAPES.find((_, index) => groups[index])?.kind ?? 'secret'),
    );
  }

  /** How much of `bytes` would be masked in the same way whatever came next. */
  private settledLength(bytes: string): number {
    const { names, pattern } = this.known;
    const offset = Math.max(0, bytes.length - LONGEST_HELD_BACK);
    const tail = bytes.slice(offset);
    const begun = [...names.keys(), ...STARTS].map((start) => tail.length - overlap(tail, start));
    const cut = offset + Math.min(...begun, unfinishedToken(tail), unfinishedKey(tail));
    if (cut === bytes.length) return cut;
    for (const { index, 0: secret } of bytes.matchAll(pattern)) {
      if (index < cut && cut < index + secret.length) return index > 0 || offset === 0 ? index : secret.length;
    }
    return cut;
  }
}

const bytesOf = (text: string): string => Buffer.from(text).toString('latin1');

/** The length of the longest end of `text` that is the beginning of `start`, but not all of it. */
function overlap(text: string, start: string): number {
  for (let length = Math.min(text.length, start.length - 1); length > 0; length--) {
    if (text.at(-1) === start[length - 1] && text.endsWith(start.slice(0, length))) return length;
  }
  return 0;
}

/** Where a token begins that runs to the end of `text`; else its length. */
function unfinishedToken(text: string): number {
  let word = text.length;
  while (word > 0 && /[\w./=-]/.test(text[word - 1] ?? '')) word--;
  const places = STARTS.map((start) => text.indexOf(start, word)).filter((at) => at >= 0);
  return Math.min(text.length, ...places);
}

/** The same for a private key, which has several lines. */
function unfinishedKey(text: string): number {
  const at = text.lastIndexOf(PRIVATE_KEY.starts[0] ?? '');
  const rest = at < 0 ? '' : text.slice(at);
  const isOpen = rest && !rest.includes('-----END') && (rest.includes('PRIVATE KEY') || !rest.includes('\n'));
  return isOpen ? at : text.length;
}
