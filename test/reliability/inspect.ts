// What the reliability tests share: a daemon in this process, and a reading of the office that owes nothing to intray.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { untilDrained } from '../../src/daemon/drain.js';
import { openLog } from '../../src/daemon/log.js';
import { Workplace } from '../../src/engine/workplace.js';
import { createDaemon } from '../../src/main/up.js';
import { within } from '../../src/sys/clock.js';
import { tolerating } from '../../src/sys/errors.js';
import { frontmatterOf } from '../support/office.js';

export type Found = { state: string; file: string; path: string; text: string; keys: ReturnType<typeof frontmatterOf> };

const namesIn = (directory: string, recursive = false) =>
  fs.existsSync(directory) ? fs.readdirSync(directory, { recursive, encoding: 'utf8' }) : [];

/** Every task file. Nothing may be moving. */
export function tasksIn(root: string): Found[] {
  const tasks = path.join(root, '_shared/tasks');
  return namesIn(tasks, true)
    .filter((name) => name.endsWith('.md'))
    .map((name) => {
      const text = fs.readFileSync(path.join(tasks, name), 'utf8');
      const [state] = name.split('/');
      return { state, file: path.basename(name), path: path.join(tasks, name), text, keys: frontmatterOf(text) };
    });
}

/** What `intray up --drain` does, without the cost of starting a process. */
export async function drainHere(root: string, roles: string[] = []) {
  const workplace = new Workplace(root);
  const daemon = await createDaemon(workplace, { roles, log: openLog(workplace.layout) });
  try {
    await daemon.start();
    assert(await within(60_000, untilDrained(daemon).then(Array.of)), 'The office never drained.');
  } finally {
    await daemon.stop(true);
    workplace.close();
  }
}

/** Makes a process, or every one that has a desk, look dead whether or not it is. */
export function declareDead(root: string, pid?: number) {
  const desks = path.join(root, '_shared/.run/desks');
  for (const desk of namesIn(desks).filter((name) => !pid || name.startsWith(`${pid}-`))) {
    const file = path.join(desks, desk, 'identity');
    tolerating(['ENOENT'], () => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/\S+\n/, 'other\n')));
  }
}

/** Held subtasks and messages that nobody has dealt with. */
export function leftovers(root: string) {
  return ['runs', 'mail'].flatMap((folder) => namesIn(path.join(root, '_shared/.state', folder), true));
}

/** A fixed seed unless SEED gives another. */
export const seed = Number(process.env.SEED ?? 1);

/** The long runs say what they saw. */
export function figures(line: string) {
  if (process.env.TORTURE_FIGURES) fs.appendFileSync(process.env.TORTURE_FIGURES, `${line}\n`);
}

/** `npm run torture` runs the same properties for longer. */
export const isTorture = process.env.TORTURE_FIGURES !== undefined;
