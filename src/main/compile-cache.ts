// Keeps V8's compiled code between starts, since compiling takes longer than most commands do. Without it, they are
// only slower. It runs before the rest of intray is loaded, so it uses none of that.
import fs from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

/** What an older intray or Node saved goes after this long. One that is still in use saves its code again. */
const KEPT_FOR_MS = 30 * 24 * 60 * 60 * 1000;

/** Compiles the script `filename` from the code that an earlier start saved, or else saves it if this one succeeds. */
export function compileCached(source: string, filename: string): Script {
  const files = cacheFilesOf(filename);
  // The user's own copy is read first: it exists only where the package's cannot be replaced.
  const cachedData = firstReadable(files.toReversed());
  const script = new Script(source, { filename, cachedData });
  if (cachedData && !script.cachedDataRejected) return script;
  process.once('exit', (code) => {
    // Saving must not bring back the folder of a package that has gone.
    if (code === 0 && fs.existsSync(filename)) save(files, script.createCachedData());
  });
  return script;
}

/** In the package, and in the user's cache. V8 saves only the functions that ran, so common commands have a file each. */
function cacheFilesOf(filename: string): string[] {
  const command = process.argv.find((word) => /^(add|show|ls|status|delegate)$/.test(word)) ?? 'other';
  const name = `${path.basename(filename)}-${process.version}-${process.arch}-${command}.bin`;
  const userCache = process.env.XDG_CACHE_HOME || (process.env.HOME && path.join(process.env.HOME, '.cache'));
  const own = path.join(filename, '..', '..', 'cache', name);
  return userCache ? [own, path.join(userCache, 'intray', name)] : [own];
}

function firstReadable(files: string[]): Buffer | undefined {
  for (const file of files) {
    try {
      return fs.readFileSync(file);
    } catch {
      // Not saved there.
    }
  }
  return undefined;
}

/** In the first of `files` that can be written. The later ones go, since they would be read ahead of it. */
function save(files: string[], code: Buffer): void {
  for (const [index, file] of files.entries()) {
    try {
      writeWhole(file, code);
      for (const stale of [...files.slice(index + 1), ...oldCodeIn(path.dirname(file))])
        fs.rmSync(stale, { force: true });
      return;
    } catch {
      // The package may belong to another user.
    }
  }
}

/** V8 trusts the bytes that it is given, so not even a power cut may leave half a file. */
function writeWhole(file: string, code: Buffer): void {
  const draft = `${file}.${process.pid}-${Math.random()}.bin`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  try {
    fs.writeFileSync(draft, code, { flush: true });
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function oldCodeIn(directory: string): string[] {
  return fs
    .readdirSync(directory)
    .filter((name) => name.endsWith('.bin'))
    .map((name) => path.join(directory, name))
    .filter((file) => Date.now() - (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > KEPT_FOR_MS);
}
