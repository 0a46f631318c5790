import { loadExport } from '../ops/base/manifest.js';
import type { InputOf, Operation, OutputOf } from '../ops/base/operation.js';
import type { Session } from '../ops/base/session.js';
import { type Operations, operations } from './manifests.js';

type Method<Op extends Operation> = (
  ...args: object extends InputOf<Op>
    ? [input?: InputOf<Op>, options?: MethodOptions]
    : [input: InputOf<Op>, options?: MethodOptions]
) => Promise<OutputOf<Op>>;

export type MethodOptions = { signal?: AbortSignal };

/** Each operation as a method that takes the fields of its command. */
export type Client = { [Name in keyof Operations]: Method<Named<Name>> };

type Module<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]>>;
type Named<Name extends keyof Operations> = Extract<Module<Name>[Name & keyof Module<Name>], Operation>;

export function clientFor(session: Session): Client {
  const methods = Object.keys(operations).map((name) => [
    name,
    async (input: InputOf<Operation> = {}, options: MethodOptions = {}) =>
      session.call(await loadExport<Operation>(operations, name), input, options),
  ]);
  return Object.fromEntries(methods) as Client;
}
