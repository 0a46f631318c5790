// Schemas that turn typed text into values, for frontmatter and settings alike.
import * as v from 'valibot';
import { BadFile } from '../../sys/errors.js';
import { didYouMean, oneLine } from '../../sys/text.js';
import { parseDuration } from '../../sys/units.js';

export type Schema<T> = v.GenericSchema<unknown, T>;

/** A value that `read` understands. `rule` finishes the sentence "It must be ...". */
export function typed<T>(rule: string, read: (text: string) => T | undefined): Schema<T> {
  return v.pipe(
    v.unknown(),
    v.rawTransform(({ dataset: { value }, addIssue, NEVER }) => {
      const result = typeof value === 'string' ? read(value) : undefined;
      if (result !== undefined) return result;
      addIssue({ message: `It must be ${rule}.` });
      return NEVER;
    }),
  );
}

/** Undoes full-width letters, capitals and the quotes that word processors curl. */
export function plain(text: string): string {
  return text
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replaceAll(/^[“”‘’]|[“”‘’]$/g, '');
}

export const text: Schema<string> = typed('text', (value) => value);

export const word: Schema<string> = typed('text', plain);

export function choice<const T extends string>(options: readonly T[], synonyms: Record<string, T> = {}): Schema<T> {
  const meanings = new Map<string, T>([
    ...options.map((option): [T, T] => [option, option]),
    ...Object.entries(synonyms),
  ]);
  return typed(`${options.slice(0, -1).join(', ')} or ${options.at(-1)}`, (value) => meanings.get(plain(value)));
}

export function wholeNumber(least: number): Schema<number> {
  return typed(`a whole number, ${least} or more`, (value) =>
    /^\d{1,15}$/.test(plain(value)) && Number(plain(value)) >= least ? Number(plain(value)) : undefined,
  );
}

export const flag: Schema<boolean> = v.pipe(
  choice(['true', 'false'], { yes: 'true', on: 'true', no: 'false', off: 'false' }),
  v.transform((value) => value === 'true'),
);

/** In milliseconds. */
export const duration: Schema<number> = typed(
  'a length of time with its unit, such as 30s, 15m or 2h',
  (value) => parseDuration(value) || undefined,
);

/** A list of sentences or commands; a single one needs no brackets. */
export const texts: Schema<string[]> = v.pipe(
  v.unknown(),
  v.transform((value) => (Array.isArray(value) ? value.filter((item) => item !== null) : [value])),
  v.array(text),
);

/** A list of names, which may also be typed on one line with commas or spaces between them. */
export const names: Schema<string[]> = v.pipe(
  texts,
  v.transform((items) => items.flatMap((item) => item.normalize('NFKC').match(/[^\s,、[\]"'“”]+/g) ?? [])),
);

/** A role's name as it is compared: `@Engineer` is `engineer`. */
export function roleName(name: string): string {
  return plain(name).replace(/^@/, '');
}

export const roleNames: Schema<string[]> = v.pipe(
  names,
  v.transform((items) => items.map(roleName)),
);

/** A mapping of its own, in which an unknown key is a mistake. */
export function section<const Entries extends v.ObjectEntries>(
  entries: Entries,
): v.StrictObjectSchema<Entries, v.ErrorMessage<v.StrictObjectIssue>> {
  const keys = Object.keys(entries);
  return v.strictObject(entries, (issue) => {
    if (issue.expected === 'never') return `There is no such key. ${didYouMean(String(issue.input), keys)}`;
    return issue.expected === 'Object' ? `It must be a mapping with the keys ${keys.join(', ')}.` : 'It is needed.';
  });
}

/** Throws a message that names the key, the value and the rule. */
export function validate<T>(schema: Schema<T>, data: unknown): T {
  const result = v.safeParse(schema, data, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const value = issue.path ? issue.path.at(-1)?.value : data;
  const shown = value === undefined ? 'missing' : oneLine(JSON.stringify(value), 80);
  throw new BadFile(`${v.getDotPath(issue) ?? 'The value'} is ${shown}. ${issue.message}`);
}
