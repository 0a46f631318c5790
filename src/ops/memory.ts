// Writing to a role's DOCS.md.
import * as v from 'valibot';
import { steer } from '../engine/steer.js';
import { remember as addNote, docsFileOf, curate as replaceDocs } from '../org/memory.js';
import { ownTask } from '../run/actor.js';
import { UsageError } from '../sys/errors.js';
import { say } from '../sys/terminal.js';
import { anyone, type Context, operation, peopleAndManagers, words } from './base/operation.js';
import { withTextFromFile } from './base/text-option.js';
import { startOf } from './base/views.js';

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
  cli: {
    args: ['note'],
    examples: [
      'intray remember "The staging database is reset on Mondays"',
      'intray remember --role engineer "We use pnpm"',
    ],
    print: ({ file }) => say(`Noted in ${file}`),
  },
});

/** A run writes only to its own role's memory. */
function memoryOwner({ workplace, actor }: Context, role: string | undefined): string {
  const named = role && workplace.office.role(role).name;
  if (actor.kind === 'run' && (named ?? actor.role) !== actor.role)
    throw new UsageError(`${actor.role} can write only to its own DOCS.md.`);
  const owner = actor.kind === 'run' ? actor.role : named;
  if (!owner) throw new UsageError('Outside a run, say whose DOCS.md it is with --role.');
  return owner;
}

export const curate = operation({
  name: 'curate',
  summary: "Replace your role's DOCS.md with a tidier text. Notes added since your run began are kept",
  input: v.strictObject({
    text: words('the whole new DOCS.md'),
    role: v.optional(words('whose DOCS.md; leave it out inside a run')),
  }),
  allowed: peopleAndManagers,
  async run(context, { text, role }): Promise<{ file: string }> {
    const { workplace, actor } = context;
    const owner = memoryOwner(context, role);
    const readAt = actor.kind === 'run' ? startOf(ownTask(workplace, actor).entry) : Date.now();
    await replaceDocs(workplace, owner, text, readAt);
    return { file: docsFileOf(workplace, owner) };
  },
  cli: {
    options: { '--file <file>': 'read the new text from a file; - is standard input' },
    prepare: (values) => withTextFromFile(values, 'text', 'file'),
    examples: ['intray curate --file tidied.md'],
    print: ({ file }) => say(`Rewrote ${file}`),
  },
});
