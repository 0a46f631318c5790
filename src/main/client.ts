import type { InputOf, Operation, OutputOf } from '../ops/base/operation.js';
import type { Session } from '../ops/base/session.js';
import { operations } from '../ops/table.js';

type Method<Op extends Operation> = (
  ...args: object extends InputOf<Op>
    ? [input?: InputOf<Op>, options?: CallOptions]
    : [input: InputOf<Op>, options?: CallOptions]
) => Promise<OutputOf<Op>>;

export type CallOptions = { signal?: AbortSignal };

/** Each operation as a method that takes the fields of its command. */
export type Client = { [Name in keyof typeof operations]: Method<(typeof operations)[Name]> };

export function clientFor(session: Session): Client {
  const methods = Object.entries<Operation>(operations).map(([name, operation]) => [
    name,
    (input: InputOf<Operation> = {}, options: CallOptions = {}) => session.call(operation, input, options),
  ]);
  return Object.fromEntries(methods) as Client;
}
