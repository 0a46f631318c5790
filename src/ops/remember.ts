import * as v from 'valibot';
import { steer } from '../engine/steer.js';
import { remember as addNote, docsFileOf } from '../org/memory.js';
import { ownTask } from '../run/actor.js';
import { UsageError } from '../sys/errors.js';
import { say } from '../sys/terminal.js';
import { type Command, commandFor } from './base/command.js';
import { anyone, type Context, operation, words } from './base/operation.js';

const MAX_NOTE_LENGTH = 2000;

export const remember = operation({
  name: 'remember',
  summary: "Add a lasting note to your role's DOCS.md. The manager who delegated your task sees it too",
  input: v.strictObject({
    note: v.pipe(
      words('one fact worth knowing next time'),
      v.maxLength(MAX_NOTE_LENGTH, `A note is ${MAX_NOTE_LENGTH} characters at most.`),
    ),
    role: v.optional(words('whose DOCS.md; leave it out inside a run')),
  }),
  allowed: anyone,
  async run(context, { note, role }): Promise<{ file: string }> {
    const { workplace, actor, by } = context;
    const owner = memoryOwner(context, role);
    await addNote(workplace, owner, note);
    const entry = actor.kind === 'run' ? ownTask(workplace, actor).entry : undefined;
    if (entry?.task.header.parent) await steer(workplace, entry, { type: 'note', text: note }, by);
    return { file: docsFileOf(workplace, owner) };
  },
});

/** A run writes only to its own role's memory. */
export function memoryOwner({ workplace, actor }: Context, role: string | undefined): string {
  const named = role && workplace.office.role(role).name;
  if (actor.kind === 'run' && (named ?? actor.role) !== actor.role)
    throw new UsageError(`${actor.role} can write only to its own DOCS.md.`);
  const owner = actor.kind === 'run' ? actor.role : named;
  if (!owner) throw new UsageError('Outside a run, say whose DOCS.md it is with --role.');
  return owner;
}

export const command: Command = commandFor(remember, {
  args: ['note'],
  examples: [
    'intray remember "The staging database is reset on Mondays"',
    'intray remember --role engineer "We use pnpm"',
  ],
  print: ({ file }) => say(`Noted in ${file}`),
});
