import path from 'node:path';
import { Refusal, UsageError } from '../sys/errors.js';
import { distrustCaches } from '../sys/network/caches.js';
import { exists, stat } from '../sys/read.js';
import { makeDirectory, makeDurableDirectory, remove, writeVolatile } from '../sys/write.js';
import { STATES, type State } from '../task/task.js';

export const LIVE_STATES = ['inbox', 'doing', 'waiting', 'done'] as const satisfies State[];
export type LiveState = (typeof LIVE_STATES)[number];

/** Where things lie in an office. */
export type Layout = Record<State, string> & {
  root: string;
  tasks: string;
  /** Durable. */
  state: string;
  /** Safe to delete while the office is down. */
  run: string;
  desks: string;
  kicks: string;
  logs: string;
};

export function layoutOf(root: string): Layout {
  const inShared = (...parts: string[]): string => path.join(root, '_shared', ...parts);
  const states = Object.fromEntries(STATES.map((state) => [state, inShared('tasks', state)])) as Record<State, string>;
  return {
    ...states,
    root,
    tasks: inShared('tasks'),
    state: inShared('.state'),
    run: inShared('.run'),
    desks: inShared('.run', 'desks'),
    kicks: inShared('.run', 'kicks'),
    logs: inShared('.run', 'logs'),
  };
}

export class OfficeGone extends Refusal {
  constructor({ root }: Layout) {
    super(`The office is no longer at ${root}. If it was moved, run "intray up" in its new place.`);
  }
}

/** Creates what is missing, and refuses a layout on which `rename` cannot work. */
export async function prepareLayout(layout: Layout): Promise<void> {
  if (!stat(path.dirname(layout.tasks))) throw new OfficeGone(layout);
  const durable = [...STATES.map((state) => layout[state]), layout.state];
  for (const directory of durable) await makeDurableDirectory(directory);
  for (const directory of [layout.desks, layout.kicks]) makeDirectory(directory);
  for (const directory of [layout.state, layout.run]) hideFromGit(directory);
  const device = stat(layout.desks)?.dev;
  const apart = durable.find((directory) => stat(directory)?.dev !== device);
  if (apart) {
    throw new UsageError(
      `${apart} and ${layout.desks} are on different filesystems, so files cannot be renamed between them. ` +
        'Keep all of _shared/ on one.',
    );
  }
}

/** A folder that ignores itself needs no change to the office's own .gitignore. */
export function hideFromGit(directory: string): void {
  const file = path.join(directory, '.gitignore');
  if (!exists(file)) writeVolatile(file, '*\n');
}

const markerOf = (layout: Layout): string => path.join(layout.run, 'shared');

/** Daemons find out whether several machines use the office, and leave a marker for the commands. */
export function declareSharing(layout: Layout, shared: boolean): void {
  if (shared) writeVolatile(markerOf(layout), '');
  else remove(markerOf(layout));
  readSharingMarker(layout);
}

export function readSharingMarker(layout: Layout): void {
  if (exists(markerOf(layout))) distrustCaches(layout.doing);
}
