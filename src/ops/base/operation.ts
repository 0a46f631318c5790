import * as v from 'valibot';
import type { Workplace } from '../../engine/workplace.js';
import { isManager, type Role } from '../../office/role.js';
import type { Actor } from '../../run/actor.js';
import type { Feature } from './feature.js';

export type Context = {
  /** Found on first use, so an operation that needs no office works anywhere. */
  readonly workplace: Workplace;
  readonly features: readonly Feature[];
  readonly actor: Actor;
  /** The actor, as the event log names them. */
  readonly by: string;
  /** Aborts when the caller stops waiting. */
  readonly signal: AbortSignal;
  /** A remark for the caller that is not part of the result. */
  say(message: string): void;
  /** Defers a step until the result has reached the caller. */
  afterDelivery(step: () => Promise<void>): void;
};

export type Input = v.StrictObjectSchema<v.ObjectEntries, undefined>;

/** Something that can be done to an office. The CLI, MCP, Slack, the board and the library all call these. */
export type Operation<Schema extends Input = Input, Output = unknown> = {
  name: string;
  summary: string;
  /** Each field's description is its help text. */
  input: Schema;
  /** `role` is the settings of an actor that is a run. */
  allowed(actor: Actor, role: Role | undefined): boolean;
  /** Added to the refusal when it is not allowed. */
  otherwise?: string;
  run(context: Context, input: v.InferOutput<Schema>): Promise<Output>;
};

export type InputOf<Op extends Operation> = v.InferInput<Op['input']>;
export type OutputOf<Op extends Operation> = Awaited<ReturnType<Op['run']>>;

export function operation<Schema extends Input, Output>(
  definition: Operation<Schema, Output>,
): Operation<Schema, Output> {
  return definition;
}

export const anyone: Operation['allowed'] = () => true;
export const people: Operation['allowed'] = (actor) => actor.kind !== 'run';
export const runs: Operation['allowed'] = (actor) => actor.kind === 'run';
export const peopleAndManagers: Operation['allowed'] = (actor, role) => actor.kind !== 'run' || isManager(role);

export function described<Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
): v.GenericSchema<v.InferInput<Schema>, v.InferOutput<Schema>> {
  return v.pipe(schema, v.description(description));
}

/** Text that says something. A NUL would make the task's file unreadable. */
export function words(description: string): v.GenericSchema<string> {
  return v.pipe(
    v.string(),
    v.regex(/\S/, 'It must not be empty.'),
    v.regex(/^[^\0]*$/, 'It must be text.'),
    v.description(description),
  );
}

export function toggle(description: string): v.OptionalSchema<v.GenericSchema<boolean>, false> {
  return v.optional(described(v.boolean(), description), false);
}

export const taskId: v.GenericSchema<string> = words("the task's id, or any unambiguous part of it");
