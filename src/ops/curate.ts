import * as v from 'valibot';
import { docsFileOf, curate as replaceDocs } from '../org/memory.js';
import { ownTask } from '../run/actor.js';
import { say } from '../sys/terminal.js';
import { type Command, commandFor } from './base/command.js';
import { operation, peopleAndManagers, words } from './base/operation.js';
import { withTextFromFile } from './base/text-option.js';
import { startOf } from './base/views.js';
import { memoryOwner } from './remember.js';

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
});

export const command: Command = commandFor(curate, {
  options: { '--file <file>': 'read the new text from a file; - is standard input' },
  prepare: (values) => withTextFromFile(values, 'text', 'file'),
  examples: ['intray curate --file tidied.md'],
  print: ({ file }) => say(`Rewrote ${file}`),
});
