// Random histories of commands, runs, crashes and people's own hands, on real files, against a model of a few lines.
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { figures, isTorture, seed, tasksIn } from './inspect.js';
import { ATTEMPTS, Stage } from './stage.js';

type Modelled = {
  title: string;
  state: 'inbox' | 'doing' | 'waiting' | 'done' | 'archive';
  outcome?: string;
  attempts: number;
  /** Why it is in waiting/. */
  waits?: 'retry' | 'answer';
  /** Texts that the file must hold, each once. */
  marks: string[];
  run?: { edited?: boolean; cancelled?: boolean; messages: (() => void)[] };
};
type Move = {
  when(task: Modelled): boolean;
  make(task: Modelled, stage: Stage, mark: string): Promise<unknown> | unknown;
};

const isIn =
  (...states: string[]) =>
  (task: Modelled) =>
    states.includes(task.state);
const isRunning = (task: Modelled) => task.run !== undefined;
const end = (task: Modelled, outcome: string) => Object.assign(task, { state: 'done', outcome, waits: undefined });
const requeue = (task: Modelled) =>
  Object.assign(task, { state: 'inbox', waits: undefined }, task.outcome && { outcome: undefined, attempts: 0 });

function amend(task: Modelled, mark: string) {
  task.marks.push(mark);
  if (task.waits !== 'answer') requeue(task);
}

/** A result counts only if nobody has edited or cancelled the task; then come the messages that were left for the run. */
function endRun(task: Modelled, result: () => unknown, alwaysCounts = false) {
  const { edited, cancelled, messages } = task.run;
  Object.assign(task, { run: undefined, state: 'inbox' });
  if (alwaysCounts || !(edited || cancelled)) result();
  for (const deliver of messages) deliver();
}

const moves: Record<string, Move> = {
  start: {
    when: isIn('inbox'),
    make: (task, stage) => Object.assign(task, { state: 'doing', run: { messages: [] } }) && stage.start(task.title),
  },
  succeed: {
    when: isRunning,
    make(task, stage, mark) {
      endRun(task, () => end(task, 'succeeded').marks.push(mark));
      return stage.end(task.title, { end: 'succeeded', report: mark });
    },
  },
  fail: {
    when: isRunning,
    make(task, stage) {
      endRun(task, () =>
        ++task.attempts < ATTEMPTS ? Object.assign(task, { state: 'waiting', waits: 'retry' }) : end(task, 'failed'),
      );
      return stage.end(task.title, { end: 'failed', cause: 'It broke.' });
    },
  },
  ask: {
    when: isRunning,
    make(task, stage) {
      endRun(task, () => Object.assign(task, { state: 'waiting', waits: 'answer', attempts: 0 }));
      return stage.end(task.title, { end: 'succeeded', report: '' }, 'Which?');
    },
  },
  'die, and wake with a result': {
    when: isRunning,
    make(task, stage, mark) {
      endRun(task, () => ++task.attempts >= ATTEMPTS && end(task, 'failed'), true);
      return stage.supplant(task.title, { end: 'succeeded', report: mark });
    },
  },
  answer: {
    when: (task) => task.waits === 'answer',
    make: (task, stage, mark) => requeue(task).marks.push(mark) && stage.client.answer({ id: task.title, text: mark }),
  },
  amend: {
    when: isIn('inbox', 'waiting', 'doing'),
    make(task, stage, mark) {
      if (task.run) task.run.messages.push(() => amend(task, mark));
      else amend(task, mark);
      return stage.client.amend({ id: task.title, text: mark });
    },
  },
  cancel: {
    when: isIn('inbox', 'waiting', 'doing'),
    make(task, stage) {
      if (task.run) {
        task.run.cancelled = true;
        task.run.messages.push(() => task.outcome || end(task, 'cancelled'));
      } else end(task, 'cancelled');
      return stage.cancel(task.title);
    },
  },
  retry: {
    when: (task) => task.outcome !== undefined || task.waits === 'retry',
    make: (task, stage) => requeue(task) && stage.client.retry({ id: stage.find(task.title).keys.id }),
  },
  report: {
    when: isIn('done'),
    make: (task, stage) => Object.assign(task, { state: 'archive' }) && stage.client.report({ id: task.title }),
  },
  edit: {
    when: () => true,
    make(task, stage, mark) {
      task.marks.push(mark);
      if (task.run) task.run.edited = true;
      fs.appendFileSync(stage.find(task.title).path, `\n${mark}\n`);
    },
  },
  'edit by replacing the file': {
    when: () => true,
    make(task, stage, mark) {
      task.marks.push(mark);
      if (task.run) task.run.edited = true;
      const { path, text } = stage.find(task.title);
      fs.writeFileSync(`${path}~`, text.replace('---\n', `---\n# ${mark}\n`));
      fs.renameSync(`${path}~`, path);
    },
  },
  'mv back to inbox': {
    when: isIn('done', 'archive'),
    make: (task, stage) => requeue(task) && stage.move(task.title, 'inbox'),
  },
  'mv away from its run': {
    when: isRunning,
    async make(task, stage, mark) {
      endRun(task, () => {});
      stage.move(task.title, 'inbox');
      await stage.end(task.title, { end: 'succeeded', report: mark });
    },
  },
  rm: {
    when: () => true,
    async make(task, stage, mark) {
      fs.rmSync(stage.find(task.title).path);
      if (task.run) await stage.end(task.title, { end: 'succeeded', report: mark });
      task.title = '';
    },
  },
};

// Each step picks one of the moves that are possible, so that none is wasted.
const history = fc.array(fc.record({ task: fc.nat(2), move: fc.nat(9999) }), { maxLength: 60, size: 'max' });

test('every history leaves each task in the one place that the model says, with all its text', async () => {
  const made = new Map<string, number>();
  const numRuns = isTorture ? 400 : 25;
  const property = fc.asyncProperty(history, async (steps) => {
    const stage = new Stage();
    const model: Modelled[] = [];
    const story: string[] = [];
    try {
      for (const [index, step] of steps.entries()) {
        const mark = `<<${index}>>`;
        const task = model[step.task];
        if (task?.title) {
          const possible = Object.entries(moves).flatMap(([name, move]) =>
            move.when(task) ? Array(/^(edit|rm)/.test(name) ? 1 : 4).fill(name) : [],
          );
          const name = possible[step.move % possible.length];
          story.push(`${name} ${task.title}`);
          made.set(name, (made.get(name) ?? 0) + 1);
          await moves[name].make(task, stage, mark);
        } else {
          model[step.task] = { title: `job${index}x`, state: 'inbox', attempts: 0, marks: [mark] };
          await stage.client.add({ role: 'worker', title: `job${index}x`, body: mark });
        }
        await stage.tick();
        compare(model, stage);
      }
    } catch (cause) {
      throw new Error(`After: ${story.join(', ')}`, { cause });
    } finally {
      await stage.close();
    }
  });
  await fc.assert(property, { seed, numRuns, endOnFailure: true });
  expect([...made.keys()].sort()).toEqual(Object.keys(moves).sort());
  figures(`lifecycle: ${numRuns} histories, ${[...made.values()].reduce((sum, count) => sum + count)} moves`);
});

function compare(model: Modelled[], stage: Stage) {
  const real = tasksIn(stage.root).map(({ keys, state, text }) => [
    keys.title,
    [state, ['done', 'archive'].includes(state) ? keys.outcome : undefined, ...(text.match(/<<\d+>>/g) ?? []).sort()],
  ]);
  const modelled = model
    .filter(({ title }) => title)
    .map(({ title, state, outcome, marks }) => [title, [state, outcome, ...marks.toSorted()]]);
  expect(real.sort()).toEqual(modelled.sort());
}
