import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openOffice } from '../../dist/lib/library.js';
import { makeRepo, sh } from '../runners/scene.js';
import { temporaryDirectory, until } from '../support/office.js';
import { command, commit, obedient, Scene } from './scene.js';

/** A manager that runs one script in each round. `give ROLE TITLE FIRST AGAIN [OPTIONS]` delegates to an obedient role. */
function manager(rounds: string[], more: object = {}) {
  const give = `give() { r=$1 t=$2 f=$3 a=$4; shift 4; intray delegate $r "$t" --body "$(printf '$ %s\\n%% %s' "$f" "$a")" "$@"; }`;
  const turn = `f=$INTRAY_OFFICE/turns-$INTRAY_TASK; echo >> $f`;
  const cases = rounds.map((script, index) => `${index + 1}) ${script};;`).join('\n');
  const script = `${give}\n${turn}\ncase $(wc -l < $f | tr -d ' ') in\n${cases}\nesac`;
  return command(script, { delegates_to: ['dev', 'reviewer', 'person', 'lead', 'pm'], repo: 'app', ...more });
}

const staff = { dev: obedient({ concurrency: 3 }), reviewer: obedient(), person: {}, lead: {} };

async function request(scene: Scene, role = 'pm') {
  const id = await scene.office.add(role, 'Ship it');
  await scene.office.drain();
  return id;
}

const subtask = async (scene: Scene, title: string) =>
  scene.task((await scene.office.json('ls', '--state', 'done')).find((task) => task.title === title).id);

test('subtasks are joined into one branch, on which the reviewer and the manager stand', async () => {
  const split = `for n in a b c; do after="$after --after $(give dev $n "echo $n > $n" false)"; done; give reviewer Review "cat a b c" false $after`;
  const scene = new Scene({}, { ...staff, pm: manager([split, 'cat a b c']) });
  scene.configure({ verify: `git rev-parse HEAD >> ${scene.office.path('checked')}` });
  const id = await request(scene);
  const tip = scene.sh(`git rev-parse intray/${id}`);
  expect(await subtask(scene, 'Review')).toMatchObject({ outcome: 'succeeded', commit: tip });
  expect((await scene.task(id)).report).toMatch(/^a\nb\nc\n[\s\S]*3 files changed/);
  expect(await scene.office.json('changes')).toMatchObject([{ id, state: 'ready', commit: tip }]);
  // One check for each join. The review and the manager add no commit, so theirs is known.
  expect(scene.office.lines('checked')).toEqual(
    scene.sh(`git rev-list --reverse --first-parent main..${tip}`).split('\n'),
  );
});

/** Both start from the same commit, and the second ends only once the first is joined. */
const race = (first: string, second: string, again: string) =>
  `give dev First "gate started; ${first}" false; give dev Second "touch \\$INTRAY_OFFICE/gate-started; until ls \\$INTRAY_OFFICE/_shared/tasks/done | grep -q first; do sleep 0.05; done; ${second}" '${again}'`;

test.each([
  [
    'a conflict',
    'echo 2 > a',
    'grep -q "conflicts with intray/" $INTRAY_TASK_FILE; grep -q "<<<" a; echo both > a',
    'both',
  ],
  ['a pair that is red only together', 'touch b', 'grep -q "Verify failed" $INTRAY_TASK_FILE; cat a; git mv b c', '1'],
])('%s goes back to its author', async (_, second, again, content) => {
  const scene = new Scene(
    { verify: 'test ! -e a -o ! -e b' },
    { ...staff, pm: manager([race('echo 1 > a', second, again)]) },
  );
  const id = await request(scene);
  expect(await subtask(scene, 'Second')).toMatchObject({ outcome: 'succeeded', attempts: 2 });
  expect([scene.sh(`git show intray/${id}:a`), await scene.states()]).toEqual([content, ['ready']]);
});

test("a conflict that is never resolved stays off the request's branch, and its commit is kept", async () => {
  const scene = new Scene(
    {},
    { ...staff, pm: manager([race('echo 1 > a', 'echo 2 > a', 'git commit -qam markers || true')]) },
  );
  const id = await request(scene);
  const second = await subtask(scene, 'Second');
  expect(second).toMatchObject({ outcome: 'failed', outcome_reason: expect.stringContaining('Conflict markers') });
  expect(scene.sh(`git show intray/${id}:a ${second.branch}^:a`)).toBe('1\n2');
});

test('a rejection keeps the change from being ready until the reviewer agrees', async () => {
  const work =
    'w=$(give dev Work "touch a" false); echo $w > $INTRAY_OFFICE/work-id; give reviewer No "intray fail --rejected Wrong" false --after $w; give reviewer Yes true false --after $w';
  const rework =
    'w=$(give dev Rework "mv a b" false --continues $(cat $INTRAY_OFFICE/work-id)); give reviewer Again "cat b" false --after $w';
  const scene = new Scene({ land: 'auto' }, { ...staff, pm: manager([work, 'true', rework]) });
  const id = await request(scene);
  expect(await scene.office.json('changes')).toMatchObject([
    { state: 'rejected', reason: expect.stringContaining('Wrong') },
  ]);
  expect([await scene.needs(), scene.sh('ls')]).toEqual([[], 'web']);
  await scene.office.run('amend', id, 'Mend it');
  await scene.office.drain();
  expect(scene.sh('ls')).toBe('b\nweb');
});

test('a review that the owner adds afterwards counts too', async () => {
  const scene = new Scene({}, { reviewer: obedient() });
  const id = await scene.work('Work', commit('a'));
  for (const [script, state] of [
    ['cat a; intray fail --rejected Wrong', 'rejected'],
    ['cat a', 'ready'],
  ]) {
    await scene.office.add('reviewer', 'Review', '--body', `$ ${script}`, '--continues', id);
    await scene.office.drain();
    expect(await scene.office.json('changes')).toMatchObject([{ id, state }]);
  }
});

test('a subtask that names its own branch stays apart', async () => {
  const scene = new Scene(
    {},
    { ...staff, pm: manager(['give dev In "touch a" false; give dev Apart "touch b" false --branch spike']) },
  );
  const id = await request(scene);
  expect(scene.sh(`git diff --name-only main intray/${id}; git diff --name-only main spike`)).toBe('a\nb');
  expect(await scene.office.json('changes')).toMatchObject([{ state: 'ready' }, { branch: 'spike', state: 'kept' }]);
});

test('with several repositories, and managers that have none, each change lands by itself', async () => {
  const top = manager(['intray delegate pm Split'], { repo: null });
  const pm = manager(['give dev App "touch a" false --repo app; give dev Site "touch b" false --repo site'], {
    repo: null,
  });
  const scene = new Scene({}, { ...staff, top, pm });
  const site = makeRepo(temporaryDirectory());
  scene.configure({}, { site: { path: site, verify: 'true' } });
  const id = await request(scene, 'top');
  expect((await scene.task(id)).report).toMatch(/in app, against[\s\S]*in site, against/);
  expect(await scene.office.run('status')).toContain(`intray merge ${id} --repo site`);
  expect(await scene.office.try('merge', id)).toMatchObject({ code: 2, stderr: expect.stringContaining('--repo') });
  await scene.office.run('merge', id, '--repo', 'site');
  expect([scene.sh('ls'), sh(site, 'ls'), await scene.states()]).toEqual(['web', 'b\nweb', ['ready']]);
  await scene.office.run('discard', id, '--repo', 'app');
  expect(await scene.states()).toEqual([]);
});

test('a conflict with the base goes to the manager, whose next subtask begins with the merge under way', async () => {
  const mend = 'grep -q "conflicts with main" $INTRAY_TASK_FILE; give dev Mend "grep -q hotfix a; echo both > a" false';
  const scene = new Scene({}, { ...staff, pm: manager(['give dev Work "echo work > a" false', 'true', mend]) });
  const id = await request(scene);
  scene.sh(commit('a', 'hotfix'));
  expect((await scene.office.try('merge', id)).code).toBe(1);
  await scene.office.drain();
  await scene.office.run('merge', id);
  expect(scene.sh('cat a')).toBe('both');
});

test('a manager cannot succeed while the conflict that came back is unresolved', async () => {
  const scene = new Scene({}, { ...staff, pm: manager(['give dev Work "echo work > a" false']) });
  const id = await request(scene);
  scene.sh(commit('a', 'hotfix'));
  await scene.office.try('merge', id);
  await scene.office.drain();
  expect(await scene.task(id)).toMatchObject({
    outcome: 'failed',
    outcome_reason: expect.stringContaining('conflicts with'),
  });
});

test("a manager's own uncommitted notes follow it onto the combination", async () => {
  const scene = new Scene(
    {},
    { ...staff, pm: manager(['echo plan > plan; give dev Work "touch a" false', 'cat plan a']) },
  );
  expect(scene.sh(`git diff --name-only main intray/${await request(scene)}`)).toBe('a\nplan');
});

// Work that no runner did.

const onBranch = (scene: Scene, branch: string, script: string) =>
  scene.sh(`git switch -qC ${branch} main; ${script}; git switch -q main`);

async function withHandwork() {
  const scene = new Scene(
    {},
    { ...staff, pm: manager(['give dev Work "echo 1 > a" false; intray delegate person Draw', 'ls']) },
  );
  const id = await request(scene);
  return { scene, id, claimed: await scene.office.json('claim', 'person') };
}

function moveToDone(scene: Scene, file: string, branch?: string) {
  if (branch) fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('---\n', `---\nbranch: ${branch}\n`));
  sh(scene.office.root, `mv '${file}' _shared/tasks/done/`);
}

test('done joins a branch once it is verified, and is refused until then', async () => {
  const { scene, id, claimed } = await withHandwork();
  const done = () => scene.office.try('done', claimed.id, 'Drawn', '--branch', 'drawing');
  expect((await done()).stderr).toContain('has no branch "drawing"');
  onBranch(scene, 'drawing', commit('broken'));
  expect(await done()).toMatchObject({ code: 1, stderr: expect.stringContaining('Verify failed') });
  onBranch(scene, 'drawing', commit('a', 'mine'));
  expect(await done()).toMatchObject({ code: 1, stderr: expect.stringContaining('conflicts with') });
  onBranch(scene, 'drawing', commit('logo'));
  expect((await done()).code).toBe(0);
  await scene.office.drain();
  expect((await scene.task(id)).report).toMatch(/^a\nlogo\n/);
  expect([scene.sh('git log --format=%s drawing'), await scene.states()]).toEqual(['logo\nfirst', ['ready']]);
});

test.each([
  ['logo', /^a\nlogo\n/],
  ['broken', /^a\nweb\n[\s\S]*is not on the branch\. Verify failed/],
])('a subtask that is moved to done/ with %s on its branch is joined only if that passes', async (file, report) => {
  const { scene, id, claimed } = await withHandwork();
  onBranch(scene, 'drawing', commit(file));
  moveToDone(scene, claimed.file, 'drawing');
  await scene.office.drain();
  expect((await scene.task(id)).report).toMatch(report);
});

test('a request that is moved to done/, and archived with no daemon up, is verified and then ready', async () => {
  const scene = new Scene({}, { person: { repo: 'app' } });
  const id = await scene.office.add('person', 'Draw');
  const { file } = await scene.office.json('claim', 'person');
  onBranch(scene, `intray/${id}`, commit('logo'));
  moveToDone(scene, file);
  await scene.office.run('report');
  expect(await scene.states()).toEqual(['unverified']);
  await scene.office.drain();
  expect(await scene.needs()).toEqual(['change.ready']);
});

test("a library handler's branch is verified and joined", async () => {
  const scene = new Scene(
    {},
    { ...staff, person: { attempts: 2, backoff: '20ms' }, pm: manager(['intray delegate person Draw', 'cat logo']) },
  );
  const id = await request(scene);
  const office = openOffice(scene.office.root);
  const worker = await office.work(
    'person',
    (task) => void onBranch(scene, `intray/${task.id}`, commit(task.attempt === 1 ? 'broken' : 'logo')),
  );
  await until(() => scene.office.text('done', 'draw'));
  await worker.stop();
  office.close();
  await scene.office.drain();
  expect(await subtask(scene, 'Draw')).toMatchObject({ outcome: 'succeeded', attempts: 2 });
  expect(scene.sh(`git diff --name-only main intray/${id}`)).toBe('logo');
});

test('land: auto waits for a review that is already in the queue', async () => {
  const scene = new Scene({ land: 'auto' }, { reviewer: obedient() });
  const id = await scene.ask('Work', commit('a'));
  await scene.office.add('reviewer', 'Review', '--body', '$ intray fail --rejected Wrong', '--continues', id);
  await scene.office.drain('dev');
  expect(scene.sh('ls')).toBe('web');
  await scene.office.drain();
  expect([scene.sh('ls'), await scene.states()]).toEqual(['web', ['rejected']]);
});
