import * as v from 'valibot';
import type { Workplace } from '../../engine/workplace.js';
import { isManager, type Role } from '../../office/role.js';
import type { Actor } from '../../run/actor.js';
import type { RunSpec } from '../../runners/runner.js';
import type { Page } from '../../sys/terminal.js';
import type { Feature, Values } from './feature.js';

/** Where the caller works. With a `sandbox`, the files there are not to be trusted, and are looked at only from inside it. */
export type CallersPlace = Pick<RunSpec, 'cwd' | 'env' | 'sandbox'>;

export type Context = {
  /** Found on first use, so an operation that needs no office works anywhere. */
  readonly workplace: Workplace;
  readonly features: readonly Feature[];
  readonly actor: Actor;
  /** The actor, as the event log names them. */
  readonly by: string;
  /** Use this, never `process.cwd()`: a daemon calls operations for its runs. */
  readonly place: CallersPlace;
  /** Aborts when the caller stops waiting. */
  readonly signal: AbortSignal;
  /** Set by a server, whose callers give up soon. Work that must not stop half way goes on until this aborts. */
  readonly lifetime?: AbortSignal;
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
  /** Cuts a result that may be huge, for a front door that can pass on only so much. */
  abridge?(output: NoInfer<Output>, mostBytes: number): NoInfer<Output>;
  cli?: CommandLine<NoInfer<Output>>;
};

export type { Values };

/** How an operation is typed and printed. */
type CommandLine<Output> = {
  examples: string[];
  /** Input fields that are typed as arguments, in order. The others become options. */
  args?: string[];
  /** Options that only the command line has: flags, and their help. */
  options?: Record<string, string>;
  /** Turns those into input. */
  prepare?(values: Values, session: Caller): Values;
  print(output: Output, page: Page, session: Caller, values: Values): unknown;
  exitCode?(output: Output, values: Values): number;
  /** For an option that changes more than the input, such as `--watch`. Gives the exit code. */
  run?(typed: {
    session: Caller;
    values: Values;
    /** Calls the operation, and prints nothing. */
    call(): Promise<Output>;
    /** Calls and prints the operation, or another one. */
    runAsUsual(other?: Operation, values?: Values): Promise<number | undefined>;
  }): Promise<number | undefined>;
};

/** Someone at one front door, who calls operations. */
export type Caller = Pick<Context, 'workplace' | 'features' | 'actor'> & {
  /** The office's, for printing. In a sandbox there is no `workplace` to ask. */
  readonly timezone: Workplace['office']['company']['timezone'];
  call<Op extends Operation>(
    operation: Op,
    input: InputOf<Op>,
    options?: CallOptions<OutputOf<Op>>,
  ): Promise<OutputOf<Op>>;
  close(): void;
};

export type InputOf<Op extends Operation> = v.InferInput<Op['input']>;
export type OutputOf<Op extends Operation> = Awaited<ReturnType<Op['run']>>;

export function operation<Schema extends Input, Output>(
  definition: Operation<Schema, Output> & { cli?: { args?: NoInfer<keyof Schema['entries']>[] } },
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

export type CallOptions<Output> = {
  /** Hands the result to its reader. Steps that must not come first, such as archiving a report, follow it. */
  deliver?(output: Output): void | Promise<void>;
  signal?: AbortSignal;
};
