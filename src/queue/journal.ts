// Append-only records with one writer per file: .state/<journal>/<UTC day>/<desk>.jsonl. Readers merge them.
import path from 'node:path';
import { hasCode, NOT_ALLOWED, tolerating } from '../sys/errors.js';
import { list, readText, stat } from '../sys/read.js';
import { append } from '../sys/write.js';
import type { Desk } from './desk.js';
import type { Layout } from './layout.js';

/** `at` is an ISO time in UTC. */
type Dated = { at: string };

/** The second is for when another user's folder, or a stray file, is in the way of the first. */
const foldersOf = ({ state }: Layout, journal: string): [string, string] => [
  `${state}/${journal}`,
  `${state}/${journal}-spare`,
];

export function appendToJournal<T extends Dated>(layout: Layout, desk: Desk, journal: string, record: T): void {
  const [usual, spare] = foldersOf(layout, journal);
  const [file, line] = [`${record.at.slice(0, 10)}/${desk.name}.jsonl`, `${JSON.stringify(record)}\n`];
  try {
    append(`${usual}/${file}`, line);
  } catch (error) {
    if (!hasCode(error, ...NOT_ALLOWED, 'ENOTDIR', 'EEXIST')) throw error;
    append(`${spare}/${file}`, line);
  }
}

/** Oldest first. */
export function journalDays(layout: Layout, journal: string): string[] {
  const names = foldersOf(layout, journal).flatMap((folder) => (stat(folder) ? list(folder) : []));
  return [...new Set(names)].filter((name) => /^\d{4}-\d\d-\d\d$/.test(name)).sort();
}

export function dayFolders(layout: Layout, journal: string, day: string): string[] {
  return foldersOf(layout, journal)
    .map((folder) => path.join(folder, day))
    .filter((folder) => stat(folder)?.isDirectory());
}

/** A sync tool's copy of a file is left out: its records would count twice. */
export function journalFilesIn(folder: string): string[] {
  return list(folder)
    .filter((name) => /^[\w-]+\.jsonl$/.test(name))
    .map((name) => path.join(folder, name));
}

/** One day's records in order. `mentioning` skips the lines that lack a text, without parsing them. */
export function readJournalDay<T extends Dated>(
  layout: Layout,
  journal: string,
  day: string,
  mentioning: string = '',
): T[] {
  const textOf = (file: string): string | undefined => (stat(file)?.isFile() ? readText(file) : undefined);
  return (tolerating(NOT_ALLOWED, () => dayFolders(layout, journal, day)) ?? [])
    .flatMap((folder) => tolerating(NOT_ALLOWED, () => journalFilesIn(folder)) ?? [])
    .flatMap((file) => tolerating(NOT_ALLOWED, () => textOf(file))?.split('\n') ?? [])
    .filter((line) => line.includes(mentioning))
    .flatMap((line) => parseRecord<T>(line))
    .filter(({ at }) => typeof at === 'string' && !Number.isNaN(Date.parse(at)))
    .sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
}

/** A crash or a full disk can cut a line short. */
export function parseRecord<T>(line: string): T[] {
  try {
    return line.startsWith('{') ? [JSON.parse(line) as T] : [];
  } catch {
    return [];
  }
}
