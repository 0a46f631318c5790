// For each tool: how to prepare a call, untimed, and how to tell that it did its work.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { titleFor } from '../harness/fixtures.js';
import { until } from '../harness/measure.js';
import type { Connection, Input, Scene } from './scene.js';

/** `check` is a function that throws, or what the reply must hold. */
export type Call = { input?: Input; by?: Connection; check: string | ((reply: string) => unknown) };
export type Prepare = (scene: Scene, round: number) => Call | Promise<Call>;

/** Those that only read come first, while the office is at its stated size. */
export const calls: Record<string, Prepare> = {
  ls: ({ tasks }) => ({ check: (reply) => assert.equal(JSON.parse(reply).length, tasks + 1) }),
  show: ({ ids }) => ({ input: { id: ids.ready }, check: 'Read the notes first' }),
  status: ({ tasks }) => ({ check: `"inbox":${tasks / 2},` }),
  check: () => ({ check: '"roles":5' }),
  events: ({ ids }) => ({ check: ids.running }),
  logs: ({ ids }) => ({ input: { id: ids.running }, check: '1999' }),
  wait: ({ ids }) => ({ input: { id: ids.done }, check: 'succeeded' }),
  report: ({ tasks }) => ({
    input: { keep: true },
    check: (reply) => assert.equal(JSON.parse(reply).requests.length, tasks / 2),
  }),
  usage: () => ({ check: (reply) => assert(Array.isArray(JSON.parse(reply).requests), reply) }),
  overview: ({ ids }) => ({ check: ids.running }),
  search: ({ ids, tasks }) => ({ input: { query: titleFor(tasks) }, check: ids.ready }),
  timeline: ({ ids }) => ({ input: { id: ids.running }, check: ids.running }),
  // Without `install` it only prints.
  service: () => ({ check: 'ExecStart' }),
  add: (scene) => ({
    input: { role: 'spare', title: 'One more' },
    check: (reply) => shows(scene, JSON.parse(reply).id, 'One more'),
  }),
  amend: async (scene) => steer(scene, await fresh(scene), { text: 'Use blue' }, 'Use blue'),
  cancel: async (scene) => steer(scene, await fresh(scene), {}, 'outcome: cancelled'),
  reassign: async (scene) => steer(scene, await fresh(scene), { role: 'worker' }, 'assignee: worker'),
  approve: async (scene) => steer(scene, await fresh(scene, { approval: true }), {}, 'status: inbox'),
  reject: async (scene) => steer(scene, await fresh(scene, { approval: true }), {}, 'outcome: rejected'),
  answer: async (scene) => steer(scene, await asking(scene), { text: 'Blue' }, 'Blue'),
  async retry(scene) {
    const { id } = await scene.library.cancel({ id: await fresh(scene) });
    return steer(scene, id, {}, 'status: inbox');
  },
  claim: () => ({ input: { role: 'worker' }, check: '"state":"doing"' }),
  done: async (scene) => steer(scene, await claimed(scene), { report: 'Finished' }, 'outcome: succeeded'),
  fail: async (scene) => steer(scene, await claimed(scene), { reason: 'No access' }, 'outcome: failed'),
  pause: ({ library }) => ({
    input: { role: 'spare' },
    check: async () => assert.equal((await library.resume({ role: 'spare' })).lifted.length, 1),
  }),
  async resume({ library }) {
    await library.pause({ role: 'spare' });
    return { input: { role: 'spare' }, check: (reply) => assert.equal(JSON.parse(reply).lifted.length, 1) };
  },
  kick: () => ({ input: { role: 'pm' }, check: 'woken' }),
  remember: (_, round) => ({ input: { role: 'spare', note: `Fact ${round}` }, check: wrote(`Fact ${round}`) }),
  curate: (_, round) => ({ input: { role: 'spare', text: `Tidy ${round}` }, check: wrote(`Tidy ${round}`) }),
  role_add: (_, round) => ({ input: { name: `role-${round}` }, check: wrote(`role-${round}`) }),
  init: ({ office }, round) => ({ input: { dir: office.path(`office-${round}`) }, check: 'COMPANY.md' }),
  delegate: ({ manager }, round) => ({
    by: manager,
    input: { role: 'worker', title: `Part ${round}` },
    check: `Part ${round}`,
  }),
  ask: ({ manager, ids }, round) => ({
    by: manager,
    input: { question: `Which colour, ${round}?` },
    check: ids.running,
  }),
};

function steer(scene: Scene, id: string, input: Input, after: string): Call {
  return { input: { id, ...input }, check: () => shows(scene, id, after) };
}

async function shows({ library }: Scene, id: string, part: string): Promise<void> {
  const { text } = await library.show({ id });
  assert(text.includes(part), text);
}

function wrote(part: string): Call['check'] {
  return (reply) => assert(fs.readFileSync(JSON.parse(reply).file, 'utf8').includes(part));
}

async function fresh({ library }: Scene, fields: { approval?: boolean } = {}): Promise<string> {
  return (await library.add({ role: 'spare', title: 'Steer me', ...fields })).id;
}

async function claimed({ library }: Scene): Promise<string> {
  return (await library.claim({ role: 'worker' }))?.id ?? '';
}

async function asking({ library }: Scene): Promise<string> {
  const { id } = await library.add({ role: 'asker', title: 'Ask me' });
  await until('the question', async () => (await library.show({ id })).state === 'waiting');
  return id;
}
