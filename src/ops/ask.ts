import * as v from 'valibot';
import { runRequestOf, saveRunRequest } from '../queue/run-requests.js';
import { ownTask, type Run } from '../run/actor.js';
import { say } from '../sys/terminal.js';
import { type Command, commandFor } from './base/command.js';
import { operation, runs, words } from './base/operation.js';

export const ask = operation({
  name: 'ask',
  summary: 'Ask a person a question, then end your run. You are resumed with the answer',
  input: v.strictObject({ question: words('the question, with enough context to answer it from a phone') }),
  allowed: runs,
  async run({ workplace, actor }, { question }): Promise<{ id: string; next: string }> {
    const { entry, take } = ownTask(workplace, actor as Run);
    const questions = new Set([runRequestOf(workplace.layout, take, 'question') ?? question, question]);
    await saveRunRequest(workplace.queue, take, 'question', [...questions].join('\n\n'));
    return { id: entry.task.id, next: 'The question is sent when this run ends. End it now.' };
  },
});

export const command: Command = commandFor(ask, {
  args: ['question'],
  examples: ['intray ask "Should the old API stay until March?"'],
  print: ({ next }) => say(next),
});
