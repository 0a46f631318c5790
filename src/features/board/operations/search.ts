// There is no index to go stale: a search reads the folders, newest first, and stops once it has enough.
import path from 'node:path';
import * as v from 'valibot';
import { described, operation, people, toggle } from '../../../ops/base/operation.js';
import { problemFinder } from '../../../org/triage.js';
import { type Entry, type Location, readEntry, taskFiles } from '../../../queue/entry.js';
import { isTaskFile } from '../../../queue/file-names.js';
import { type Layout, LIVE_STATES } from '../../../queue/layout.js';
import { yieldToEventLoop } from '../../../sys/clock.js';
import { tolerating } from '../../../sys/errors.js';
import { list, readText } from '../../../sys/read.js';
import { oneLine } from '../../../sys/text.js';
import { type Card, cardOf } from './listing.js';

/** A daemon may share this process, so a long search gives way this often. */
const SLICE_MS = 10;
const EXCERPT_LEAD = 30;

type Hit = Card & { excerpt?: string };
export type SearchResult = { hits: Hit[]; more: boolean };

export const search = operation({
  name: 'search',
  summary: 'Find the tasks that hold all of some words, newest first, the archive included',
  input: v.strictObject({
    query: described(v.pipe(v.string(), v.maxLength(200, 'It must be at most 200 characters.')), 'the words to find'),
    names_only: toggle('look only at file names (id, role and title), which is much quicker'),
    archive_only: toggle('leave out live tasks'),
    limit: v.optional(described(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(500)), 'the most hits'), 50),
  }),
  allowed: people,
  async run({ workplace, signal }, { query, names_only, archive_only, limit }): Promise<SearchResult> {
    const words = fold(query).split(/\s+/).filter(Boolean);
    const hits: Hit[] = [];
    const problemIn = problemFinder(workplace);
    let sliceEnd = performance.now() + SLICE_MS;
    for (const location of newestFirst(workplace.layout, archive_only)) {
      if (performance.now() > sliceEnd) {
        await yieldToEventLoop();
        signal.throwIfAborted();
        sliceEnd = performance.now() + SLICE_MS;
      }
      const entry = matches(location.path, words, names_only) && readEntry(workplace.queue, location);
      if (!entry) continue;
      if (hits.length === limit) return { hits, more: true };
      hits.push({ ...cardOf(entry, problemIn), excerpt: excerptOf(entry, words) });
    }
    return { hits, more: false };
  },
});

/** Case and width make no difference: ＡＰＩ finds api, and ﾊﾞｸﾞ finds バグ. */
function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase();
}

function* newestFirst(layout: Layout, archiveOnly: boolean): Generator<Location> {
  const descending = (names: string[]): string[] => names.sort().reverse();
  for (const state of archiveOnly ? [] : LIVE_STATES)
    for (const file of descending(taskFiles(layout[state]))) yield { state, path: `${layout[state]}/${file}` };
  for (const name of descending(list(layout.archive))) {
    const inArchive = path.join(layout.archive, name);
    if (isTaskFile(name)) yield { state: 'archive', path: inArchive };
    else for (const file of descending(taskFiles(inArchive))) yield { state: 'archive', path: `${inArchive}/${file}` };
  }
}

function matches(file: string, words: string[], namesOnly: boolean): boolean {
  const name = fold(file.slice(file.lastIndexOf('/') + 1));
  const missing = words.filter((word) => !name.includes(word));
  if (missing.length === 0 || namesOnly) return missing.length === 0;
  const text = fold(tolerating(UNREADABLE, () => readText(file)) ?? '');
  return missing.every((word) => text.includes(word));
}

const UNREADABLE = ['EACCES', 'EPERM', 'EIO', 'EISDIR', 'ELOOP', 'ERR_FS_FILE_TOO_LARGE', 'ERR_STRING_TOO_LONG'];

/** The first line of the body with a word that the title lacks. */
function excerptOf({ task }: Entry, words: string[]): string | undefined {
  const word = task && words.find((candidate) => !fold(task.title).includes(candidate));
  const line = word && task.document.body.split('\n').find((candidate) => fold(candidate).includes(word));
  if (!line) return undefined;
  const start = Math.max(0, fold(line).indexOf(word) - EXCERPT_LEAD);
  return (start > 0 ? '…' : '') + oneLine(line.slice(start).replace(/^\p{Cs}/u, ''), 160);
}
