// What one process leaves under .run/ to save the next some reading. Any of it may be missing.
import path from 'node:path';
import type { Layout } from '../../queue/layout.js';
import { hasCode, NO_ROOM } from '../../sys/errors.js';
import { packageVersion } from '../../sys/package.js';
import { randomToken } from '../../sys/random.js';
import { readJson } from '../../sys/read.js';
import { move, remove, writeVolatile } from '../../sys/write.js';

/** Fewer files than this are parsed faster than a cache is written. */
export const WORTH_CACHING = 200;
/** File times advance in steps, so a second edit this soon after could look like none. */
export const CLOCK_STEP_MS = 20;

export class Cache<T> {
  private readonly file: string;

  constructor(layout: Layout, name: string) {
    this.file = path.join(layout.run, `${name}-${packageVersion()}.json`);
  }

  load(): T | undefined {
    try {
      return readJson<T>(this.file);
    } catch {
      // A power cut may have left it short.
      return undefined;
    }
  }

  save(value: T): void {
    const draft = `${this.file}.${randomToken()}`;
    try {
      writeVolatile(draft, JSON.stringify(value));
      move(draft, this.file);
    } catch (error) {
      // A reader may have no right to write, or no room.
      if (hasCode(error, ...NO_ROOM)) remove(draft);
    }
  }

  drop(): void {
    remove(this.file);
  }
}
