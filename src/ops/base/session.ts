// How every front door calls an operation.

import * as v from 'valibot';
import { Workplace } from '../../engine/workplace.js';
import { findOffice } from '../../office/paths.js';
import { type Actor, actorFromEnvironment, describeActor, ownTask } from '../../run/actor.js';
import { secretsOf } from '../../run/environment.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { didYouMean } from '../../sys/text.js';
import type { Feature } from './feature.js';
import type { Caller, CallersPlace, CallOptions, Context, InputOf, Operation, OutputOf } from './operation.js';

export type SessionOptions = {
  /** The office's folder. By default INTRAY_OFFICE, or the nearest at or above the working directory. */
  office?: string;
  /** For a front door inside a daemon, which has one already. */
  workplace?: Workplace;
  features: readonly Feature[];
  /** The front door, as the event log names it. */
  via: string;
  /** By default a person, or the run that started this process. */
  actor?: Actor;
  /** By default, this process's. */
  place?: CallersPlace;
  say?(message: string): void;
  lifetime?: Context['lifetime'];
};

export class Session implements Caller {
  private opened: Workplace | undefined;

  constructor(private readonly options: SessionOptions) {}

  get workplace(): Workplace {
    if (this.options.workplace) return this.options.workplace;
    this.opened ??= new Workplace(findOffice(this.options.office));
    return this.opened;
  }

  get features(): readonly Feature[] {
    return this.options.features;
  }

  get timezone(): Caller['timezone'] {
    return this.workplace.office.company.timezone;
  }

  get actor(): Actor {
    const { actor, office, workplace, via } = this.options;
    return (
      actor ?? actorFromEnvironment(office === undefined && !workplace ? undefined : this.workplace.layout.root, via)
    );
  }

  allows(operation: Operation): boolean {
    const { actor } = this;
    return operation.allowed(actor, actor.kind === 'run' ? this.workplace.office.findRole(actor.role) : undefined);
  }

  async call<Op extends Operation>(
    operation: Op,
    input: InputOf<Op>,
    options: CallOptions<OutputOf<Op>> = {},
  ): Promise<OutputOf<Op>> {
    const { actor } = this;
    if (!this.allows(operation)) {
      const refusal =
        actor.kind === 'run'
          ? `A run of ${actor.role} may not use "${operation.name}".`
          : `"${operation.name}" works only inside a run.`;
      throw new Refusal(`${refusal} ${operation.otherwise ?? ''}`.trim());
    }
    if (actor.kind === 'run') ownTask(this.workplace, actor);
    const steps: (() => Promise<void>)[] = [];
    const findWorkplace = (): Workplace => this.workplace;
    const { place } = this.options;
    const context: Context = {
      get place() {
        return place ?? { cwd: process.cwd(), env: process.env };
      },
      get workplace() {
        return findWorkplace();
      },
      get signal() {
        return options.signal ?? new AbortController().signal;
      },
      lifetime: this.options.lifetime,
      features: this.features,
      actor,
      by: describeActor(actor),
      say: this.options.say ?? (() => {}),
      afterDelivery: (step) => void steps.push(step),
    };
    const parsed = parseInput(operation, input);
    // What a run says to the office is stored and sent on, like the rest of its output.
    const safe =
      actor.kind === 'run' ? secretsOf(this.workplace.office.findRole(actor.role)).maskStrings(parsed) : parsed;
    const output = (await operation.run(context, safe)) as OutputOf<Op>;
    await options.deliver?.(output);
    for (const step of steps) await step();
    return output;
  }

  close(): void {
    this.opened?.close();
  }
}

function parseInput(operation: Operation, input: unknown): Record<string, unknown> {
  const result = v.safeParse(operation.input, input, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue) ?? 'input';
  if (issue.expected === 'never')
    throw new UsageError(`There is no field "${field}". ${didYouMean(field, Object.keys(operation.input.entries))}`);
  if (issue.input === undefined) throw new UsageError(`${field} is needed.`);
  const choices =
    issue.type === 'picklist'
      ? `It must be one of ${issue.expected?.replaceAll(/[()"]/g, '').replaceAll(' |', ',')}.`
      : undefined;
  throw new UsageError(`${field} is ${JSON.stringify(issue.input).slice(0, 80)}. ${choices ?? issue.message}`);
}
