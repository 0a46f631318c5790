// Loads the bundled code, which is split into chunks. An upgrade deletes them, so a process that lasts keeps them all.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { CONFINED_VARIABLE } from '../run/endpoint.js';

/** Each chunk's file name and its length in bytes. Set by the build. */
declare const CHUNK_SIZES: Record<string, number>;

type Compile = (source: string, filename: string) => Script;

export class Chunks {
  private readonly modules = new Map<string, { exports: unknown }>();
  private readonly kept = new Map<string, Buffer>();
  private readonly requireOther: NodeJS.Require;

  constructor(private readonly directory: string) {
    this.requireOther = createRequire(`${directory}/`);
  }

  /** Throws if any is missing or cut short, as it is while an installer is at work. */
  keepAll(): void {
    for (const [name, size] of Object.entries(CHUNK_SIZES).filter(([other]) => !this.modules.has(other))) {
      const file = join(this.directory, name);
      const bytes = readFileSync(file);
      if (bytes.length < size) throw new Error(`${file} is cut short. Install intray again.`);
      this.kept.set(name, bytes);
    }
  }

  /** Runs the chunk unless it has run already, and gives its exports. */
  load(name: string, compile: Compile = (source, filename) => new Script(source, { filename })): unknown {
    const loaded = this.modules.get(name);
    if (loaded) return loaded.exports;
    const file = join(this.directory, name);
    // The build leaves only ASCII in them.
    const source = (this.kept.get(name) ?? readFileSync(file)).toString('latin1');
    const script = compile(`(function (exports, require, module, __filename, __dirname) {${source}\n})`, file);
    const module = { exports: {} };
    this.modules.set(name, module);
    try {
      script.runInThisContext()(module.exports, this.require, module, file, this.directory);
    } catch (error) {
      this.modules.delete(name);
      throw error;
    }
    this.kept.delete(name);
    return module.exports;
  }

  private readonly require = (specifier: string): unknown => {
    if (specifier.startsWith('./')) return this.load(specifier.slice('./'.length));
    // It brings in streams and sockets, a tenth of a short command's time, and most commands start no process.
    if (specifier === 'node:child_process') return this.onFirstUse(specifier);
    try {
      return this.requireOther(specifier);
    } catch (error) {
      // A run's sandbox has no node_modules. The help loads every command, but nothing that works there uses a package.
      if (process.env[CONFINED_VARIABLE]) return this.onFirstUse(specifier);
      throw error;
    }
  };

  private onFirstUse(specifier: string): unknown {
    return new Proxy({}, { get: (_, name) => this.requireOther(specifier)[name] });
  }
}
