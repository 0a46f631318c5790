// Files that came with Slack messages, in a folder for each message.
import path from 'node:path';
import type { Layout } from '../../queue/layout.js';
import { liveLocations, scanStill } from '../../queue/locate.js';
import { readText } from '../../sys/read.js';

export const attachmentsOf = (layout: Layout): string => path.join(layout.state, 'slack', 'files');

/** The folders that a task outside the archive names. Undefined if tasks moved meanwhile, so that one may be missed. */
export function attachmentsInUse(layout: Layout): Set<string> | undefined {
  const { found, still } = scanStill(layout, () =>
    liveLocations(layout).flatMap(
      ({ path: file }) => readText(file)?.match(/(?<=\/slack\/files\/)[\w.-]+(?=\/)/g) ?? [],
    ),
  );
  return still ? new Set(found.map((folder) => path.join(attachmentsOf(layout), folder))) : undefined;
}
