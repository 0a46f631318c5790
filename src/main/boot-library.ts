// Loads the library from the bundled code that the commands use too.
import { fileURLToPath } from 'node:url';
import { Chunks } from './chunks.js';

/** The file name of library.ts's chunk. Set by the build. */
declare const LIBRARY_CHUNK: string;

const chunks = new Chunks(fileURLToPath(new URL('../cli', import.meta.url)));
// A program that has imported the library outlasts an upgrade.
chunks.keepAll();

export const { openOffice, work, Refusal, UsageError } = chunks.load(LIBRARY_CHUNK) as typeof import('./library.js');
