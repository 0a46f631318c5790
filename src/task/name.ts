// `<id>__<assignee>__<slug>.md`. A name is the file name without `.md`.
import { cutToBytes } from '../sys/text.js';
import { formatTime } from '../sys/zone.js';

type NameParts = { id: string; assignee: string; slug: string };

const ID = /^\d{4}-\d\d-\d\d-\d{6}(-[a-z0-9]{1,20})?$/;
const MAX_SLUG_BYTES = 90;

export const isId = (text: string): boolean => ID.test(text);

/** An id with no suffix, as people write them. Several tasks may share one. */
export const isPlainId = (id: string): boolean => ID.exec(id)?.[1] === undefined;

export const dayOf = (id: string): string => id.slice(0, 10);

/** Also reads near misses, such as a date with no time, so that their assignee counts. */
export function parseName(name: string): NameParts | undefined {
  const [, id, assignee, slug = ''] = /^(\d[\w-]*?)__(.+?)(?:__(.*))?$/s.exec(name) ?? [];
  return id && assignee ? { id, assignee, slug } : undefined;
}

export function isStandardName(name: string): boolean {
  const parts = parseName(name);
  return (
    !!parts?.slug &&
    isId(parts.id) &&
    Buffer.byteLength(`${name}.md`) <= MAX_NAME_BYTES &&
    !/[^ -~\u00a0-\uffff]/.test(name)
  );
}

export function formatName({ id, assignee, slug }: NameParts): string {
  const start = `${id}__${slugify(assignee)}__`;
  return start + cutToBytes(slug, MAX_NAME_BYTES - Buffer.byteLength(`${start}.md`));
}

/** Keeps letters and digits of every script. */
export function slugify(text: string): string {
  const plain = text.normalize('NFKC').toLowerCase();
  // Unicode's classes take milliseconds to compile, so ASCII does without them.
  const letter = /^[ -~]*$/.test(plain) ? '[a-z0-9]' : '[\\p{L}\\p{M}\\p{N}]';
  const words = plain.match(new RegExp(`${letter}+(?:[_.]${letter}+)*`, 'gu'));
  return cutToBytes(words?.join('-') ?? 'task', MAX_SLUG_BYTES).replace(/[-_.]$/, '');
}

let last = { time: 0, serial: 0 };

/** The suffix is the millisecond, then a random number that counts up within it. */
export function newId(time: number, zone: string | undefined): string {
  const whole = Math.floor(time);
  last = { time: whole, serial: whole === last.time ? last.serial + 1 : Math.floor(Math.random() * 35 * 36 ** 5) };
  const second = formatTime(whole, zone).slice(0, 19).replace('T', '-').replaceAll(':', '');
  return `${second}-${(whole % 1000).toString(36).padStart(2, '0')}${last.serial.toString(36).padStart(6, '0')}`;
}

export const MAX_NAME_BYTES: number = 180;
