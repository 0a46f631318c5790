// Makes a command of an operation. Its arguments, options and help come from the operation's input.
import { Option } from 'commander';
import type { Command } from '../ops/base/manifest.js';
import type { Caller, Operation, Values } from '../ops/base/operation.js';
import { Page, printJson, write } from '../sys/terminal.js';

export function commandFor(operation: Operation): Command {
  const { examples = [], args = [], options = {} } = operation.cli ?? {};
  return {
    summary: operation.summary,
    examples,
    isOperation: true,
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
    run: (session, values) => run(operation, session, values),
  };
}

async function run(operation: Operation, session: Caller, typed: Values): Promise<number | undefined> {
  const { cli } = operation;
  const values = cli?.prepare?.(typed, session) ?? typed;
  const isInput = ([name, value]: [string, unknown]): boolean => name in operation.input.entries && value !== undefined;
  const input = Object.fromEntries(Object.entries(values).filter(isInput));
  const deliver = (output: unknown): void => {
    const page = new Page();
    if (values.json) printJson(output);
    else cli?.print(output, page, session, values);
    write(1, page.toString());
  };
  const runAsUsual = async (other?: Operation, given: Values = {}): Promise<number | undefined> => {
    if (other) return run(other, session, given);
    const output = await session.call(operation, input, { deliver });
    return cli?.exitCode?.(output, values);
  };
  return cli?.run ? cli.run({ session, values, call: () => session.call(operation, input), runAsUsual }) : runAsUsual();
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
