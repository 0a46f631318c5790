// Starts a command from the bundled code.
import { join } from 'node:path';
import { Chunks } from './chunks.js';
import { compileCached } from './compile-cache.js';

/** The file name of run.ts's chunk, which holds a hash of its content. Set by the build. */
declare const RUN_CHUNK: string;

/** A command that has run this long, such as `wait` or `batch run`, may well outlast an upgrade. */
const LASTING_MS = 1000;

export function boot(argv: string[]): void {
  const chunks = new Chunks(join(__dirname, '..', 'cli'));
  const { run } = chunks.load(RUN_CHUNK, compileCached) as typeof import('./run.js');
  if (argv.includes('up') || argv.includes('mcp')) chunks.keepAll();
  else setTimeout(() => keepWhatIsLeft(chunks), LASTING_MS).unref();
  void run(argv).then((code) => process.exit(code));
}

function keepWhatIsLeft(chunks: Chunks): void {
  try {
    chunks.keepAll();
  } catch {
    // The command may never need what is missing.
  }
}
