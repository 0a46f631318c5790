import type { CommandGroups } from './command.js';
import type { Feature } from './feature.js';
import type { Operation } from './operation.js';

/** Each key is a method of the library, and the name under which its module exports the operation. */
export type OperationTable = Record<string, () => Promise<object>>;

/** What a feature's `feature.ts` exports. Declare it with `satisfies`, so that the library gets its operations' types. */
export type Manifest = Feature & { commands?: CommandGroups; operations?: OperationTable };

export async function loadOperation(table: OperationTable, name: string): Promise<Operation> {
  return (await table[name]?.().then((module) => Reflect.get(module, name))) as Operation;
}
