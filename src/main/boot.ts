// Starts the commands from V8's compiled code, saved by an earlier start. Compiling would take longer than most of them do.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Chunks } from './chunks.js';

/** The main chunk's file name, which holds a hash of its content, and the size of each chunk. Set by the build. */
declare const BUNDLE: string;
declare const CHUNK_SIZES: Record<string, number>;

type Bundle = typeof import('./run.js');

/** A command that has run this long, such as `wait` or `batch run`, may well outlast an upgrade. */
const LASTING_MS = 1000;

export function boot(argv: string[]): void {
  const directory = join(__dirname, '..', 'cli');
  // Each command saves the functions that it used.
  const command = argv.find((word) => /^(add|show|ls|status|delegate)$/.test(word)) ?? 'other';
  const name = `${BUNDLE}-${process.version}-${process.arch}-${command}.bin`;
  const userCache = process.env.XDG_CACHE_HOME || (process.env.HOME && join(process.env.HOME, '.cache'));
  const caches = [join(__dirname, '..', 'cache', name), ...(userCache ? [join(userCache, 'intray', name)] : [])];
  // The user's own copy is read first: it exists only where the package's cannot be replaced.
  const cachedData = firstReadable(caches.toReversed());
  const chunks = new Chunks(directory, CHUNK_SIZES);
  const script = chunks.compile(BUNDLE, cachedData);
  const bundle = chunks.run(BUNDLE, script) as Bundle;
  if (argv.includes('up') || argv.includes('mcp')) chunks.keepAll();
  else setTimeout(() => keepWhatIsLeft(chunks), LASTING_MS).unref();
  void bundle.run(argv).then(async (code) => {
    // Saving must not bring back the folder of a package that has gone.
    if (code === 0 && (!cachedData || script.cachedDataRejected) && existsSync(join(directory, BUNDLE)))
      await bundle.saveCompiled(caches, script.createCachedData());
    process.exit(code);
  });
}

function keepWhatIsLeft(chunks: Chunks): void {
  try {
    chunks.keepAll();
  } catch {
    // The command may never need what is missing.
  }
}

function firstReadable(files: string[]): Buffer | undefined {
  for (const file of files) {
    try {
      return readFileSync(file);
    } catch {
      // Not saved there.
    }
  }
  return undefined;
}
