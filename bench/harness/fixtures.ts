// Tasks to fill an office with.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Bench } from '../case.js';
import { count } from './measure.js';
import type { BenchOffice } from './office.js';
import { cacheRoot } from './paths.js';

const SUBJECTS = [
  'Fix the login redirect',
  '請求書の金額を確認する',
  'Draft the release notes',
  'Review the 料金 page',
];
const PER_DAY = 1000;
const DAY_MS = 86_400_000;
const FIRST_DAY = Date.UTC(2023, 0, 1);

export function titleFor(number: number): string {
  return `${SUBJECTS[number % SUBJECTS.length]} ${number}`;
}

export function bodyFor(number: number): string {
  return 'Read the notes first, and say what changed. 変更点を報告してください。\n'.repeat(1 + (number % 12));
}

/** Adds tasks through the library, and gives their ids in order. */
export async function addTasks(office: BenchOffice, role: string, tasks: number): Promise<string[]> {
  const client = await office.open();
  return addInTurns(
    tasks,
    async (number) => (await client.add({ role, title: titleFor(number), body: bodyFor(number) })).id,
  );
}

/** 32 at a time, numbered from 1. */
export async function addInTurns(tasks: number, add: (number: number) => Promise<string>): Promise<string[]> {
  const ids: string[] = [];
  let next = 0;
  const adder = async (): Promise<void> => {
    for (let index = next++; index < tasks; index = next++) ids[index] = await add(index + 1);
  };
  await Promise.all(Array.from({ length: 32 }, adder));
  return ids;
}

/** Fills the archive with the tasks of `worker`, 1,000 a day. Each day's files are hard links to one. */
export function lendArchive(bench: Bench, office: BenchOffice, tasks: number): void {
  lend(bench, `archive-${tasks}`, office.dir('archive'), (folder) => {
    let original = '';
    for (let index = 0; index < tasks; index++) {
      const file = path.join(folder, oldId(index).slice(0, 10), nameFor(index));
      if (index % PER_DAY > 0) fs.linkSync(original, file);
      else {
        original = file;
        fs.mkdirSync(path.dirname(file));
        fs.writeFileSync(file, textFor(index, 'status: archive\noutcome: succeeded'));
      }
    }
  });
}

/** Fills the inbox with the tasks of `worker`. They are separate files, since a daemon goes by inode and ctime. */
export function lendBacklog(bench: Bench, office: BenchOffice, tasks: number): void {
  const names = Array.from({ length: tasks }, (_, index) => nameFor(index));
  const inbox = office.dir('inbox');
  const write = (folder: string, index: number): void =>
    fs.writeFileSync(path.join(folder, nameFor(index)), textFor(index, `id: ${oldId(index)}\nstatus: inbox`));
  lend(bench, `inbox-${tasks}`, inbox, (folder) => {
    for (const index of names.keys()) write(folder, index);
  });
  // Undo whatever the last run added or took.
  const present = new Set(fs.readdirSync(inbox));
  for (const [index, name] of names.entries()) if (!present.delete(name)) write(inbox, index);
  for (const name of present) fs.rmSync(path.join(inbox, name));
}

export function oldId(index: number): string {
  const time = new Date(FIRST_DAY + (index * DAY_MS) / PER_DAY).toISOString();
  return `${time.slice(0, 10)}-${time.slice(11, 19).replaceAll(':', '')}-${index.toString(36).padStart(8, '0')}`;
}

function nameFor(index: number): string {
  return `${oldId(index)}__worker__old-task-${index}.md`;
}

function textFor(index: number, keys: string): string {
  const frontmatter = `${keys}\nassignee: worker\npriority: normal\ntitle: ${titleFor(index)}`;
  return `---\n${frontmatter}\n---\n\n## Request\n\n${bodyFor(index)}\n## Report\n`;
}

/** Builds a folder once, moves it to `place` for the length of the part, and keeps it for the next run. */
function lend(bench: Bench, name: string, place: string, build: (folder: string) => void): void {
  const kept = path.join(cacheRoot, 'fixtures', name);
  if (fs.existsSync(kept)) fs.renameSync(kept, place);
  else {
    console.error(`  Building ${name.replace(/-(\d+)/, (_, size) => ` of ${count(Number(size))}`)}, once`);
    build(place);
    execFileSync('sync', ['-f', place]);
  }
  fs.mkdirSync(path.dirname(kept), { recursive: true });
  bench.defer(() => fs.renameSync(place, kept));
}
