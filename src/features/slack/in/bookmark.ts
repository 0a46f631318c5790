// How far Slack's history has been read, and in which channels.
import { writeRecord } from '../../../queue/records.js';
import { exists, list, readJson } from '../../../sys/read.js';
import { type Line, statePath } from '../line.js';

/** Nothing from before `since`, the first start, is ever a request. `readTo` moves only after a complete pass. */
export type Bookmark = { since: number; readTo: number };

const fileOf = ({ workplace }: Line): string => statePath(workplace.layout, 'bookmark.json');

export function readBookmark(line: Line): Bookmark {
  return readJson<Bookmark>(fileOf(line)) ?? { since: Date.now(), readTo: Date.now() };
}

export function saveBookmark(line: Line, bookmark: Bookmark): Promise<void> {
  return writeRecord(line.workplace.queue, fileOf(line), JSON.stringify(bookmark));
}

export async function markFirstStart(line: Line): Promise<void> {
  if (!exists(fileOf(line))) await saveBookmark(line, readBookmark(line));
}

export async function noteChannel({ workplace, settings }: Line, channel: string): Promise<void> {
  const file = statePath(workplace.layout, 'channels', channel);
  if (channel !== settings.channel && !exists(file)) await writeRecord(workplace.queue, file, '');
}

/** Those in which an allowed person has spoken to the bot. */
export function notedChannels({ workplace }: Line): string[] {
  return list(statePath(workplace.layout, 'channels')).filter((name) => /^[A-Z\d]+$/.test(name));
}
