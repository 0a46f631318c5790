// Forge asks a person even under --auto, and its stop hook minds every unfinished workspace.
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WaitingWatch } from '../../src/features/batch/run/agent.js';
import { explore } from '../reliability/matrix/matrix.js';
import { intrayBin, isAlive, start, until } from '../support/office.js';
import { link, queueOf, Scene, stateOf } from './scene.js';

const statuses = (scene: Scene) => scene.tasks.map(({ status }) => status);
const MINE = stateOf('phase-3', 'in_progress');
const HUMAN_GATE = `more='"pendingHumanGate":"2","tasks":{"2":{"title":"鍵を更新する"}},' state phase-5 awaiting_human`;

test('an entry of any effort passes the checkpoints, and posts nothing', async () => {
  const scene = new Scene(`${queueOf(1)}  - {url: "${link(2)}", effort: L}\n  - {url: "${link(3)}", effort: S}\n`);
  const { code, stderr } = await scene.batch('run');
  expect(code, stderr).toBe(0);
  const all = ['checkpoint-a proceed', 'checkpoint-b proceed', 'post-to-source skip'];
  expect(scene.get('answers').trim().split('\n')).toEqual([...all, ...all, 'post-to-source skip']);
  expect(scene.tasks.map(({ pr }) => pr)).toEqual([101, 102, 103]);
});

test.for([
  ['a human gate', HUMAN_GATE, /^phase-5: .*must do task 2 \(鍵を更新する\)\. Then delete/],
  ['a limit on retries', 'state phase-6 awaiting_human', /^phase-6: .*review.*"\/forge \.specs\/\d+-1-work"/],
  ['a checkpoint that is polled', 'poll checkpoint-b', /^checkpoint-b: .*did not pass it\. Delete/],
  [
    'a question',
    `call AskUserQuestion '{"questions":[{"question":"Which database?"}]}'`,
    /^phase-5: the agent asked a person "Which database\?"\. Answer in the issue/,
  ],
  ['a failure, which the stop hook would argue with', 'fail "No licence key"', /^phase-5: No licence key$/],
])('%s ends the run, and a retry goes on in its workspace', async ([, wait, reason]) => {
  const scene = new Scene(queueOf(1, 2));
  scene.put('plan-1', `begin; [ -n "$resumed" ] || { echo $$ > "$FORGE_SCENE/pid"; ${wait}; gate never; }; succeed`);
  const { stderr } = await scene.batch('run');
  expect(scene.tasks, stderr).toMatchObject([
    { status: 'failed', reason: expect.stringMatching(reason) },
    { status: 'completed' },
  ]);
  expect(isAlive(Number(scene.get('pid')))).toBe(false);
  scene.queue = scene.queue.replace('    status: failed\n', '');
  expect((await scene.batch('run')).code).toBe(0);
  expect(scene.calls[2]).toBe(`.specs/${scene.tasks[0].workspace}`);
});

test("resuming after a crash does not pass a human gate, which forge would take for the person's word", async () => {
  const scene = new Scene(`${queueOf(1)}    status: in_progress\n    started_at: 2026-01-01T00:00:00Z\n`);
  const gate = { pendingHumanGate: '2', timestamps: { lastUpdated: '2026-01-01T01:00:00Z' } };
  scene.put('my app/.specs/20260101-1-work/state.json', stateOf('phase-5', 'awaiting_human', gate));
  await scene.batch('run');
  expect(scene.tasks).toMatchObject([{ status: 'failed', reason: expect.stringContaining('must do task 2') }]);
  expect(scene.calls).toEqual([]);
});

test('a run that stops short of its last step says so, and one that was interrupted there takes it', async () => {
  const scene = new Scene(`${queueOf(1, 2)}    status: in_progress\n    workspace: 20260101-2-work\n`);
  scene.put('my app/.specs/20260101-2-work/state.json', stateOf('post-to-source', 'awaiting_human'));
  scene.put('plan-1', 'begin; git push -qu origin HEAD; poll post-to-source');
  scene.put('plan-2', 'state completed completed');
  await scene.batch('run');
  expect(scene.tasks.map(({ status, reason }) => [status, reason])).toEqual([
    ['completed', expect.stringContaining('before it put its summary in the pull request')],
    ['completed', undefined],
  ]);
});

test('the agent has time for one turn at a checkpoint, but not for a poll or a long silence', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const endsAfter = (...steps: (object | number)[]) => {
    let workspace: object | undefined;
    const watch = new WaitingWatch(() => workspace);
    workspace = { writtenAt: 1, state: { phase: 'checkpoint-a', status: 'awaiting_human' } };
    for (const step of steps) typeof step === 'number' ? vi.advanceTimersByTime(step) : watch.heard(step);
    watch.close();
    return watch.signal.aborted;
  };
  const call = (tool: string) => ({ type: 'tool call', tool, input: {} });
  const [ask, result] = [call('AskUserQuestion'), { type: 'tool result', text: 'No such tool' }];
  const retry = { type: 'note', text: '! Retry 1: HTTP 529' };
  expect(endsAfter(50_000, call('Read'), 1000, result, 50_000, call('answer'), 5000)).toBe(false);
  expect(endsAfter(50_000, retry, 50_000, retry, 50_000)).toBe(false);
  expect(endsAfter(ask, result, 5000)).toBe(false);
  expect(endsAfter(ask, result, ask)).toBe(true);
  expect(endsAfter(call('poll'), 11_000)).toBe(true);
  expect(endsAfter(61_000)).toBe(true);
});

test.for(['untracked', 'tracked'])(
  "a failed entry's workspace and the owner's %s one are out of the hook's sight, and come back whole",
  async (kind) => {
    const scene = new Scene(queueOf(1, 2));
    scene.put('my app/.specs/私の 案/state.json', MINE);
    scene.put('my app/.specs/20250101-old/state.json', stateOf('completed', 'completed'));
    if (kind === 'tracked') scene.sh('git add .specs/*/ && git commit -qm Mine && git push -q');
    scene.put('plan-1', 'begin; echo notes > $workspace/design.md; fail broken');
    scene.put(
      'plan-2',
      'begin; git stash -qu -- . ":!$workspace"; git reset -q --hard; git clean -qfd -e $workspace; ls .specs > "$FORGE_SCENE/seen"; succeed',
    );
    const { stderr } = await scene.batch('run');
    expect(statuses(scene), stderr).toEqual(['failed', 'completed']);
    const [first, second] = scene.tasks.map(({ workspace }) => workspace);
    expect(scene.get('seen')).toBe(`20250101-old\n${second}\nqueue.yaml\n`);
    expect(scene.get('my app/.specs/私の 案/state.json')).toBe(MINE);
    expect(scene.get(`my app/.specs/${first}/design.md`)).toBe('notes\n');
    expect(scene.get(`my app/.specs/${first}/state.json`)).toContain('"failed"');
    expect(scene.sh('git diff --name-only main feature/2-work')).toBe(
      `.specs/${second}/request.md\n.specs/${second}/state.json\ndone-2`,
    );
    expect(scene.sh('git status --short -uno; git ls-files -v | grep ^S || true')).toBe('');
  },
);

test.for([
  ['nothing happens', 'true', []],
  [
    'git restores it',
    'git update-index --no-skip-worktree .specs/mine/state.json; git checkout -q .specs/mine/state.json',
    [],
  ],
  ['another takes its name', 'mkdir .specs/mine; echo {} > .specs/mine/state.json', ['mine-2']],
] as const)(
  'a workspace that a killed batch left aside is back after the next, if %s',
  async ([, meanwhile, beside]) => {
    const scene = new Scene(queueOf(1));
    scene.put('my app/.specs/mine/state.json', MINE);
    scene.sh('git add .specs/mine && git commit -qm Mine && git push -q');
    scene.put('my app/.specs/mine/design.md', 'notes');
    scene.put('plan-1', 'begin; gate kill');
    const first = scene.start('run');
    const forge = await scene.at('kill');
    first.child.kill('SIGKILL');
    await until(() => !isAlive(forge));
    await first.ended;
    expect((await scene.batch('status')).stderr).toContain('mine is set aside in');
    scene.sh(meanwhile);
    scene.queue = 'tasks: []\n';
    await scene.batch('run');
    const home = `my app/.specs/${beside[0] ?? 'mine'}`;
    expect([scene.get(`${home}/state.json`), scene.get(`${home}/design.md`)]).toEqual([MINE, 'notes']);
    expect(fs.readdirSync(`${scene.repo}/.specs`).filter((name) => name.startsWith('mine'))).toEqual([
      'mine',
      ...beside,
    ]);
    expect((await scene.batch('status')).stderr).toBe('');
  },
);

test('a workspace outlasts a kill or a disk error at each step of going aside and coming back', async () => {
  const trial = () => {
    const scene = new Scene(queueOf(1));
    scene.put('my app/.specs/mine/state.json', MINE);
    scene.sh('git add .specs/mine && git commit -qm Mine && git push -q');
    scene.put('my app/.specs/mine/design.md', 'notes');
    return {
      root: scene.repo,
      start: (env) =>
        start([process.execPath, intrayBin, 'batch', 'run'], { cwd: scene.repo, env: { ...scene.env, ...env } }),
      async verify() {
        const { code, stderr } = await scene.batch('run');
        expect(code, stderr).toBe(0);
        expect(['state.json', 'design.md'].map((file) => scene.get(`my app/.specs/mine/${file}`))).toEqual([
          MINE,
          'notes',
        ]);
        expect(scene.sh('git diff main feature/1-work -- .specs/mine; git ls-files -v .specs')).toBe(
          'H .specs/mine/state.json',
        );
      },
    };
  };
  const { struck, failures } = await explore(
    { name: 'set aside', command: 'batch', prepare: async () => trial },
    (cases) => cases.filter(({ point, fault }) => /^rename .*set-aside/.test(point) && fault !== 'ENOSPC'),
  );
  expect(failures).toEqual([]);
  expect(struck.length).toBeGreaterThanOrEqual(6);
});

test('junk files hurt nothing, wherever they lie', async () => {
  const scene = new Scene(queueOf(1, 2));
  scene.put('my app/.specs/mine/state.json', MINE);
  const folders = ['', 'mine/', '.intray-set-aside/', '.queue.yaml.intray/run.lock/', '.queue.yaml.intray/write.lock/'];
  for (const folder of folders)
    for (const name of ['.DS_Store', '._queue.yaml', '._state.json', '._20990101-1-work'])
      scene.put(`my app/.specs/${folder}${name}`, '\0\x05\x16\x07');
  scene.put('my app/.specs/20990101-1-notes.txt', 'A file with the name of a workspace');
  const { code, stderr } = await scene.batch('run');
  expect([code, ...statuses(scene)], stderr).toEqual([0, 'completed', 'completed']);
  expect(scene.get('my app/.specs/mine/state.json')).toBe(MINE);
  expect(await scene.batch('status')).toMatchObject({ code: 0, stderr: '' });
});

test('--one stops after one entry, on the default branch', async () => {
  const scene = new Scene(queueOf(1, 2));
  expect((await scene.batch('run', '--one')).code).toBe(0);
  expect([...statuses(scene), scene.sh('git branch --show-current')]).toEqual(['completed', undefined, 'main']);
});
