// A user's whole job, for repositories of every kind.
import { expect } from 'vitest';
import { command, commit, Scene } from './scene.js';

/** Its `pm` hands each line of its task that begins with "> " to a subtask. */
export function sceneWithManager(settings: object = {}) {
  const each = `sed -n 's/^> //p' "$INTRAY_TASK_FILE" | while read -r line; do intray delegate dev "Part $line" --body "$ $line"; done`;
  const pm = command(`if [ $INTRAY_ROUND = 1 ]; then ${each}; fi`, { repo: 'app', delegates_to: ['dev'], attempts: 1 });
  return new Scene(settings, { pm });
}

export async function succeeds(scene: Scene, ...args: Parameters<Scene['work']>) {
  const task = await scene.task(await scene.work(...args));
  expect(task.outcome, task.text).toBe('succeeded');
  return task;
}

export async function fails(scene: Scene, script: string, again = 'true') {
  const task = await scene.task(await scene.work('Refused', script, again));
  expect(task.outcome, task.text).toBe('failed');
  return task;
}

export async function merges(scene: Scene, id: string) {
  const { code, stdout, stderr } = await scene.office.try('merge', id);
  expect(code, stdout + stderr).toBe(0);
}

export async function delegates(scene: Scene, ...scripts: string[]) {
  const id = await scene.office.add('pm', 'Parts', '--body', scripts.map((script) => `> ${script}`).join('\n'));
  await scene.office.drain();
  const task = await scene.task(id);
  expect(task.outcome, task.text).toBe('succeeded');
  return id;
}

/** A run, then a manager's subtask in the same checkout, and a merge of each onto a base that has moved. */
export async function wholeJob(scene: Scene, meanwhile = () => {}) {
  const first = await succeeds(scene, 'First', commit('one'));
  meanwhile();
  const second = await delegates(scene, 'test ! -e one; echo two > two');
  for (const id of [first.id, second]) await merges(scene, id);
  expect((await scene.office.json('changes')).filter(({ id }) => [first.id, second].includes(id))).toEqual([]);
}
