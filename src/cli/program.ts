// Parses a command line, runs the one command that it names, and gives the exit code.

import { Command as Commander, CommanderError } from 'commander';
import type { Values } from '../ops/base/feature.js';
import type { Manifest } from '../ops/base/manifest.js';
import { type Command, loadExport } from '../ops/base/manifest.js';
import type { Caller, Operation } from '../ops/base/operation.js';
import { Session } from '../ops/base/session.js';
import { needsDaemon } from '../run/endpoint.js';
import { describeError, hasCode, Refusal } from '../sys/errors.js';
import { packageVersion } from '../sys/package.js';
import { say, write } from '../sys/terminal.js';
import { commandFor } from './operation-command.js';

const ABOUT =
  'A task is a Markdown file, and its state is the folder that it lies in. Each role has a daemon that does its tasks.';
const FIRST_STEPS = `
Start here:
  intray init my-office && cd my-office
  intray role add counter --command 'wc -w'
  intray add counter "Count these words"
  intray up --drain && intray report`;

type CommandGroups = NonNullable<Manifest['commands']>;

export async function runProgram(argv: string[], core: CommandGroups, features: readonly Manifest[]): Promise<number> {
  const groups = [core, ...features.map(({ commands = {} }) => commands)];
  let exitCode = 0;
  try {
    const program = await buildProgram(argv, groups, async (command, values) => {
      const session = await callerFor(command, values.office as string | undefined, features);
      exitCode = (await command.run(session, values).finally(() => session.close())) ?? 0;
    });
    await program.parseAsync(argv, { from: 'user' });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    // The reader has had enough, as `head` does.
    if (hasCode(error, 'EPIPE')) return 1;
    say(`intray: ${describeError(error)}`);
    return error instanceof Refusal ? error.exitCode : 1;
  }
}

async function callerFor(command: Command, office: string | undefined, features: readonly Manifest[]): Promise<Caller> {
  if (!needsDaemon(office)) return new Session({ office, features, via: 'cli', say });
  if (!command.isOperation)
    throw new Refusal("That command does not work in a run's sandbox, where the office is hidden.");
  return new (await import('./daemon-caller.js')).DaemonCaller(features);
}

type Action = (command: Command, values: Values) => Promise<void>;

async function buildProgram(argv: string[], groups: CommandGroups[], action: Action): Promise<Commander> {
  const program = new Commander('intray')
    .description(ABOUT)
    .option('--office <dir>', 'the office to work on (default: INTRAY_OFFICE, or the nearest at or above this folder)')
    .option('--json', 'print data as JSON')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: (text) => write(1, text), writeErr: (text) => write(2, text) })
    .addHelpText('after', FIRST_STEPS);
  const all = groups
    .flatMap((part) => Object.entries(part))
    .flatMap(([group, table]) =>
      Object.keys(table).map((name) => ({ group, table, name, words: snakeCase(name).split('_') })),
    );
  const typed = argv.filter(
    (word, index) =>
      !word.startsWith('--office=') && word !== '--json' && word !== '--office' && argv[index - 1] !== '--office',
  );
  const named = all.filter(({ words }) => words.every((word, index) => typed[index] === word));
  if (named.length === 0) program.version(packageVersion());
  // Help and "did you mean" need every command; running one needs only itself.
  for (const { group, table, name, words } of named.length > 0 ? named : all) {
    const parent = words.length > 1 ? familyOf(program, words[0] ?? '', group, all) : program;
    const child = parent.command(words.at(-1) ?? '');
    if (parent === program) child.helpGroup(`${group}:`);
    const loaded = await loadExport<Command | Operation>(table, name);
    declare(child, 'input' in loaded ? commandFor(loaded) : loaded, action);
  }
  return program;
}

function familyOf(program: Commander, name: string, group: string, all: { words: string[] }[]): Commander {
  const members = all.filter(({ words }) => words[0] === name).map(({ words }) => words[1]);
  const known = program.commands.find((command) => command.name() === name);
  return known ?? program.command(name).summary(members.join(' | ')).helpGroup(`${group}:`).enablePositionalOptions();
}

function declare(commander: Commander, command: Command, action: Action): void {
  commander.summary(command.summary.split('. ')[0] ?? '').description(`${command.summary}.`);
  command.configure(commander);
  commander
    .option('--json', 'print data as JSON')
    .option('--office <dir>', 'the office to work on')
    .showHelpAfterError(
      `See: ${commander.parent?.parent ? `intray ${commander.parent.name()}` : 'intray'} ${commander.name()} --help`,
    )
    .addHelpText('after', `\nExamples:\n${command.examples.map((example) => `  ${example}`).join('\n')}`)
    .action(() => {
      const args = commander.registeredArguments.map((argument, index) => [
        argument.name(),
        commander.processedArgs[index],
      ]);
      const options = Object.entries(commander.optsWithGlobals()).map(([name, value]) => [snakeCase(name), value]);
      return action(command, Object.fromEntries([...options, ...args]));
    });
}

function snakeCase(name: string): string {
  return name.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
