// A role's DOCS.md. Each note is first a file of its own; whoever holds the role's lease folds them in.
import path from 'node:path';
import * as v from 'valibot';
import type { Workplace } from '../engine/workplace.js';
import { acquireLease, withLease } from '../queue/lease.js';
import { readRecords, type Stored, writeRecord } from '../queue/records.js';
import { DAY } from '../sys/clock.js';
import { list, readText, stat } from '../sys/read.js';
import { appendDurably, remove, writeDurably } from '../sys/write.js';
import { newId } from '../task/name.js';

const noteShape = v.object({ id: v.string(), text: v.string() });
type Note = v.InferOutput<typeof noteShape>;

/** The id dates a note, and shows whether it has been folded in already. */
const NOTE = /^- .*<!-- (\d{4}-[\w-]+) -->\r?$/gm;

const notesOf = ({ layout }: Workplace, role: string = ''): string => path.join(layout.state, 'memory', role);

const unfoldedNotes = (workplace: Workplace, role: string): Stored<Note>[] =>
  readRecords<Note>(notesOf(workplace, role), '', noteShape);

export function docsFileOf({ office }: Workplace, role: string): string {
  return path.join(office.role(role).directory, 'DOCS.md');
}

export async function remember(workplace: Workplace, role: string, text: string): Promise<void> {
  const note: Note = { id: newId(Date.now(), 'UTC'), text };
  await writeRecord(workplace.queue, path.join(notesOf(workplace, role), `${note.id}.json`), JSON.stringify(note));
  await foldNotes(workplace, role);
}

/** Replaces DOCS.md. Notes made since `readAt` stay, since the writer cannot have seen them. */
export async function curate(workplace: Workplace, role: string, text: string, readAt: number): Promise<void> {
  await withLease(workplace.queue, `memory.${role}`, async () => {
    const file = docsFileOf(workplace, role);
    const before = readText(file) ?? '';
    // A note that is dated later still was made under a wrong clock, and would otherwise stay until that day.
    const [from, to] = [newId(readAt, 'UTC').slice(0, -6), newId(Date.now() + DAY, 'UTC')];
    const unseen = [...before.matchAll(NOTE)].filter(([, id = '']) => id >= from && id < to && !text.includes(id));
    await writeRecord(
      workplace.queue,
      path.join(notesOf(workplace, role), `before-${newId(Date.now(), 'UTC')}.md`),
      before,
    );
    await writeDurably(file, [text.trimEnd(), ...unseen.map(([line]) => line), ''].join('\n'), stat(file)?.mode);
    dropOldCopies(notesOf(workplace, role));
  });
  await foldNotes(workplace, role);
}

/** For notes whose writer died before it could fold them in. */
export async function foldAllNotes(workplace: Workplace): Promise<void> {
  for (const role of list(notesOf(workplace))) if (workplace.office.findRole(role)) await foldNotes(workplace, role);
}

/** A holder looks again after letting go, so a note that found the lease taken is not left behind. */
async function foldNotes(workplace: Workplace, role: string): Promise<void> {
  while (unfoldedNotes(workplace, role).length > 0) {
    const lease = await acquireLease(workplace.queue, `memory.${role}`);
    if (!lease) return;
    try {
      const file = docsFileOf(workplace, role);
      const notes = unfoldedNotes(workplace, role);
      const docs = readText(file) ?? '';
      const eol = docs.includes('\r\n') ? '\r\n' : '\n';
      const lines = notes
        .filter(({ id }) => !docs.includes(`${id} -->`))
        .map(({ id, text }) => `- ${text.trim().replaceAll(/\s*\n\s*/g, ' ')} <!-- ${id} -->${eol}`);
      const lastLine = docs.slice(docs.lastIndexOf('\n') + 1);
      // A full disk can cut a note short, even within a character.
      if (lastLine && lines[0]?.startsWith(lastLine.replace(/\ufffd$/, '')))
        await writeDurably(file, docs.slice(0, -lastLine.length) + lines.join(''), stat(file)?.mode);
      else await appendDurably(file, (lastLine && eol) + lines.join(''));
      for (const note of notes) remove(note.file);
    } finally {
      lease.release();
    }
  }
}

const COPIES_KEPT = 10;

function dropOldCopies(directory: string): void {
  const copies = list(directory).filter((file) => file.startsWith('before-'));
  for (const file of copies.sort().slice(0, -COPIES_KEPT)) remove(path.join(directory, file));
}
