// Files that came with requests from Slack, in a folder for each message.
import path from 'node:path';
import { readText } from '../sys/read.js';
import type { Layout } from './layout.js';
import { liveLocations, scanStill } from './locate.js';

export const attachmentsOf = (layout: Layout): string => path.join(layout.state, 'slack', 'files');

/** The folders that a task outside the archive names. Undefined if tasks moved meanwhile, so that one may be missed. */
export function attachmentsInUse(layout: Layout): Set<string> | undefined {
  const { found, still } = scanStill(layout, () =>
    liveLocations(layout).flatMap(({ path: file }) => attachmentsNamedIn(layout, readText(file) ?? '')),
  );
  return still ? new Set(found) : undefined;
}

export function attachmentsNamedIn(layout: Layout, text: string): string[] {
  const folders = text.match(/(?<=\/slack\/files\/)\w[\w.-]*(?=\/)/g) ?? [];
  return folders.map((folder) => path.join(attachmentsOf(layout), folder));
}
