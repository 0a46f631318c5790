// What a feature's `feature.ts` exports.
import type { Command as Commander } from 'commander';
import type { Feature } from './feature.js';
import type { Caller, Values } from './operation.js';

/** Declare it with `satisfies`, so that the library gets the types of its operations. */
export type Manifest = Feature & {
  /** For MCP and the library. */
  operations?: ExportTable;
  /** Operations and `Command`s, under their headings in the help. `handoffSend` is typed as `intray handoff send`. */
  commands?: Record<string, ExportTable>;
};

/** Each key is the name under which its module exports the thing. A module loads only when it is needed. */
export type ExportTable = Record<string, () => Promise<object>>;

export async function loadExport<T>(table: ExportTable, name: string): Promise<T> {
  return (await table[name]?.().then((module) => Reflect.get(module, name))) as T;
}

export function loadAll<T>(table: ExportTable): Promise<T[]> {
  return Promise.all(Object.keys(table).map((name) => loadExport<T>(table, name)));
}

/** A command that is no operation, since it makes sense only on a terminal. */
export type Command = {
  summary: string;
  examples: string[];
  /** Set on one that was made from an operation. No other works in a run's sandbox. */
  isOperation?: boolean;
  /** Declares the arguments and options. */
  configure(command: Commander): void;
  /** Gives the exit code, if not 0. */
  run(session: Caller, values: Values): Promise<number | undefined>;
};
