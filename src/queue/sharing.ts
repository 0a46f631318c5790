import path from 'node:path';
import { distrustCaches } from '../sys/caches.js';
import { exists } from '../sys/read.js';
import { remove, writeVolatile } from '../sys/write.js';
import type { Layout } from './layout.js';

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
