// The handoff tools, once the office also holds a quarter as many handoffs as tasks.
import assert from 'node:assert/strict';
import { run } from '../harness/processes.js';
import type { Call, Prepare } from './calls.js';
import type { Scene } from './scene.js';

const CLOSED_AT_MOST = 8;
const stocked = new WeakSet<Scene>();

const calls: Record<string, Prepare> = {
  handoff_ls: ({ tasks }) => ({ check: (reply) => assert.equal(JSON.parse(reply).length, tasks / 4) }),
  handoff_graph: ({ tasks }) => ({ check: (reply) => assert.equal(JSON.parse(reply).handoffs.length, tasks / 4) }),
  handoff_brief: () => ({ input: { repo: 'down' }, check: address(0) }),
  handoff_show: () => ({ input: { id: address(0) }, check: '再実行 0' }),
  handoff_drain: () => ({ input: { repo: 'down' }, check: address(0) }),
  handoff_approve: (scene, round) => decide(scene, round, { by_hand: true }, 'in_progress'),
  handoff_done: (scene, round) => decide(scene, round, {}, 'done'),
  handoff_reject: (scene, round) => decide(scene, scene.tasks / 4 - 1 - round, {}, 'rejected'),
  handoff_send: (_, round) => ({ input: { from: 'up', title: `Bump ${round}` }, check: `bump-${round}` }),
};

export const handoffCalls: Record<string, Prepare> = Object.fromEntries(
  Object.entries(calls).map(([tool, prepare]): [string, Prepare] => [
    tool,
    (scene, round) => stock(scene).then(() => prepare(scene, round)),
  ]),
);

function decide({ library }: Scene, index: number, input: object, disposition: string): Call {
  const id = address(index);
  return {
    input: { id, ...input },
    check: async () => assert.equal((await library.handoffShow({ id })).disposition, disposition),
  };
}

function address(index: number): string {
  return `down/up-1.${index}-rerun`;
}

async function stock(scene: Scene): Promise<void> {
  if (stocked.has(scene)) return;
  stocked.add(scene);
  const { office, tasks } = scene;
  await run(['git', 'init', '--quiet', 'repo'], { cwd: office.root });
  const author = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com'];
  await run(['git', ...author, 'commit', '--allow-empty', '-m', 'Start'], { cwd: office.path('repo') });
  // `handoff_done` closes a request only if the release that it names is there.
  for (let index = 0; index < CLOSED_AT_MOST; index++)
    await run(['git', 'tag', `1.${index}`], { cwd: office.path('repo') });
  office.write('repos.yaml', 'repos:\n  up: {path: repo}\n  down: {path: repo, depends_on: [up], apply: "true"}\n');
  for (let index = 0; index < tasks / 4; index++) {
    const text = `---\nfrom: up\ntrigger: {kind: release, ref: 1.${index}}\n---\n# 再実行 ${index}\n`;
    office.write(`state/cross-repo-handoffs/${address(index).replace('/', '/queue/')}.md`, text);
  }
  await office.run('handoff', 'drain', 'down');
}
