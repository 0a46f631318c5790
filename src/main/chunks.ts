// Loads the commands' code, which is split into chunks. An upgrade deletes them, so a process that lasts keeps them all.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';

export class Chunks {
  private readonly modules = new Map<string, { exports: unknown }>();
  private readonly kept = new Map<string, Buffer>();
  private readonly requireOther: NodeJS.Require;

  /** `sizes` has each chunk's file name and its length in bytes. */
  constructor(
    private readonly directory: string,
    private readonly sizes: Record<string, number>,
  ) {
    this.requireOther = createRequire(`${directory}/`);
  }

  /** Throws if any is missing or cut short, as it is while an installer is at work. */
  keepAll(): void {
    for (const [name, size] of Object.entries(this.sizes).filter(([other]) => !this.modules.has(other))) {
      const bytes = this.read(name);
      if (bytes.length < size) throw new Error(`${join(this.directory, name)} is cut short. Install intray again.`);
      this.kept.set(name, bytes);
    }
  }

  compile(name: string, cachedData?: Buffer): Script {
    const source = (this.kept.get(name) ?? this.read(name)).toString('latin1');
    this.kept.delete(name);
    return new Script(`(function (exports, require, module, __filename, __dirname) {${source}\n})`, {
      filename: join(this.directory, name),
      cachedData,
    });
  }

  /** Gives the chunk's exports. */
  run(name: string, script: Script): unknown {
    const module = { exports: {} };
    this.modules.set(name, module);
    try {
      script.runInThisContext()(module.exports, this.require, module, join(this.directory, name), this.directory);
    } catch (error) {
      this.modules.delete(name);
      throw error;
    }
    return module.exports;
  }

  private readonly require = (specifier: string): unknown => {
    if (!specifier.startsWith('./')) return this.requireOther(specifier);
    const name = specifier.slice('./'.length);
    return this.modules.get(name)?.exports ?? this.run(name, this.compile(name));
  };

  private read(name: string): Buffer {
    return readFileSync(join(this.directory, name));
  }
}
