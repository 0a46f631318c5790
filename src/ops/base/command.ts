// A command is an operation plus how it is typed and printed. Its options and help come from the operation's input.

import { type Command as Commander, Option } from 'commander';
import { Page, printJson, write } from '../../sys/terminal.js';
import type { Values } from './feature.js';
import type { InputOf, Operation, OutputOf } from './operation.js';
import type { Session } from './session.js';

export type { Values };

export type Command = {
  summary: string;
  examples: string[];
  /** Declares the arguments and options. */
  configure(command: Commander): void;
  /** `values` holds arguments and options alike, by their snake_case names. Gives the exit code, if not 0. */
  run(session: Session, values: Values): Promise<number | undefined>;
};

/** Commands by name, each loaded only when needed. A name of two words makes a subcommand. */
export type CommandTable = Record<string, () => Promise<{ command: Command }>>;

/** Commands under their headings in the help. */
export type CommandGroups = Record<string, CommandTable>;

export type Presentation<Op extends Operation> = {
  examples: string[];
  /** Input fields that are typed as arguments, in order. The others become options. */
  args?: (keyof InputOf<Op> & string)[];
  /** Options that only the command line has: flags, and their help. */
  options?: Record<string, string>;
  /** Turns those into input. */
  prepare?(values: Values, session: Session): Values;
  print(output: OutputOf<Op>, page: Page, session: Session): unknown;
  exitCode?(output: OutputOf<Op>): number;
};

export function commandFor<Op extends Operation>(operation: Op, presentation: Presentation<Op>): Command {
  const { examples, args = [], options = {}, prepare = (values) => values } = presentation;
  return {
    summary: operation.summary,
    examples,
    configure(command) {
      const fields = new Map(
        Object.entries(operation.input.entries).map(([name, schema]) => [name, fieldOf(schema as Schema)]),
      );
      for (const name of args) {
        const { optional, help, type } = fields.get(name) as Field;
        const label = type === 'array' ? `${name}...` : name;
        command.argument(optional ? `[${label}]` : `<${label}>`, help);
      }
      for (const [name, field] of fields) if (!args.includes(name)) command.addOption(optionFor(name, field));
      for (const [flags, help] of Object.entries(options)) command.option(flags, help);
    },
    async run(session, values) {
      const input = inputFor(operation, prepare(values, session));
      const output = await session.call(operation, input, {
        deliver: (result) => present(presentation, result, session, values),
      });
      return presentation.exitCode?.(output);
    },
  };
}

export function inputFor<Op extends Operation>(operation: Op, values: Values): InputOf<Op> {
  const given = Object.entries(values).filter(
    ([name, value]) => name in operation.input.entries && value !== undefined,
  );
  return Object.fromEntries(given) as InputOf<Op>;
}

export function present<Op extends Operation>(
  { print }: Pick<Presentation<Op>, 'print'>,
  output: OutputOf<Op>,
  session: Session,
  values: Values,
): void {
  const page = new Page();
  if (values.json) printJson(output);
  else print(output, page, session);
  write(1, page.toString());
}

/** The parts of a valibot schema that are read here. */
type Schema = {
  type: string;
  wrapped?: Schema;
  default?: unknown;
  options?: string[];
  pipe?: Schema[];
  description?: string;
};
type Field = { type: string; optional: boolean; help: string; choices?: string[] };

function fieldOf(schema: Schema): Field {
  const inner = schema.wrapped ?? schema;
  const descriptionOf = (item: Schema): string | undefined =>
    item.description ?? item.pipe?.map(descriptionOf).findLast(Boolean);
  const fallback = schema.default ? ` (default: ${schema.default})` : '';
  const help = `${descriptionOf(inner) ?? ''}${fallback}`;
  return {
    type: inner.type,
    optional: schema.wrapped !== undefined,
    help,
    choices: inner.type === 'picklist' ? inner.options : undefined,
  };
}

function optionFor(name: string, { type, help, choices }: Field): Option {
  const flag = `--${name.replaceAll('_', '-')}`;
  if (type === 'boolean') return new Option(flag, help);
  if (type === 'number')
    return new Option(`${flag} <n>`, help).argParser((typed) => (Number.isNaN(Number(typed)) ? typed : Number(typed)));
  if (choices)
    return new Option(`${flag} <choice>`, `${help} (${choices.join(', ')})`).argParser((typed) => typed.toLowerCase());
  if (type !== 'array') return new Option(`${flag} <text>`, help);
  return new Option(`${flag} <text>`, `${help}; may be repeated`).argParser((typed, earlier: string[] = []) => [
    ...earlier,
    typed,
  ]);
}
