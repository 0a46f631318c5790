// An office that version 0.1.0 left with worktrees and branches goes on.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { acquireLease } from '../../src/queue/lease.js';
import { Queue } from '../../src/queue/queue.js';
import { explore } from '../reliability/matrix/matrix.js';
import { sh } from '../runners/scene.js';
import { temporaryDirectory } from '../support/office.js';
import { EarlierOffice } from './earlier-office.js';
import { commit } from './scene.js';

const UNFINISHED = `${commit('begun')}; echo 2 > web/a; rm .gitignore; echo new > 図; echo draft > a.pdf`;
const DRAFT = `${commit('begun')}; echo draft > a.pdf; mkdir node_modules; touch node_modules/x`;

describe('a worktree', () => {
  test('waits for its task, whose next run has its commits and its changed, deleted, new and ignored files', async () => {
    const scene = new EarlierOffice();
    const { office } = scene;
    scene.sh(`${commit('gone')}; echo '*.pdf' >> .git/info/exclude`);
    const id = scene.earlier('Asks', { state: 'waiting', isKept: true, did: UNFINISHED, next: 'cat a.pdf web/a 図' });
    fs.symlinkSync(scene.repo, office.path('work/_worktrees/app/library'));
    await office.drain();
    expect(scene.worktrees()).toBe(1);

    await office.run('answer', id, 'Blue');
    await office.drain();
    expect((await scene.task(id)).report).toContain('draft\n2\nnew');
    expect(scene.sh(`git -c core.quotePath=false diff --name-status main intray/${id}`)).toBe(
      'D\t.gitignore\nA\tbegun\nM\tweb/a\nA\t図',
    );
    expect([scene.worktrees(), fs.existsSync(office.path('work/_worktrees'))]).toEqual([0, false]);
    expect(scene.sh('git status -s; cat web/a')).toBe('1');
  });

  test.each([
    ['its branch', 'true', {}],
    ['no branch', 'git switch -q --detach', {}],
    ['a side branch', 'git switch -qc side', { branch: 'side' }],
    ['a side branch that the task does not name', 'git switch -qc side', {}],
  ])('of a failed task, on %s, is set aside, and given to a retry', async (_, move, keys) => {
    const scene = new EarlierOffice();
    const did = `${move}; ${commit('begun')}; echo half > half`;
    const id = scene.earlier('Failed', { isKept: true, did, keys: { outcome: 'failed', ...keys } });
    await scene.office.drain();
    expect([scene.worktrees(), scene.setAside()]).toEqual([0, { half: 'half\n' }]);
    expect(scene.sh('git log --branches --format=%s')).toContain('begun');
    expect(await scene.office.run('events')).toMatch(/set aside.*`half`/);
    expect((await scene.office.json('report')).notices).toMatchObject([{ kind: 'worktrees' }]);

    await scene.office.run('retry', id);
    await scene.office.drain();
    const { report, branch } = await scene.task(id);
    expect(report).toContain('?? half\nbegun\nfirst');
    expect(scene.sh(`git show ${branch}:half ${branch}:begun`)).toBe('half\nbegun');
  });

  test('is found for a run that was killed before its task named it, with a merge under way', async () => {
    const scene = new EarlierOffice();
    const did = `git switch -qc other; ${commit('x', 'theirs')}; git switch -q -; ${commit('x', 'ours')}; ! git merge other`;
    const next = 'git status -s; echo both > x';
    const keys = { worktree: undefined, branch: undefined };
    const id = scene.earlier('Killed', { state: 'inbox', isKept: true, did, next, keys });
    await scene.office.drain();
    expect((await scene.task(id)).report).toContain('AA x');
    expect(scene.sh(`git show intray/${id}:x; git log --format=%s intray/${id}..other`)).toBe('both');
  });

  test('whose branch has moved since is named to the next run, and not laid over it', async () => {
    const scene = new EarlierOffice();
    const id = scene.earlier('Failed', { isKept: true, did: 'echo mine > web/a', keys: { outcome: 'failed' } });
    await scene.office.drain();
    scene.sh(`git switch -q intray/${id}; ${commit('web/a', 'theirs')}; git switch -q main`);
    await scene.office.run('retry', id);
    await scene.office.drain();
    expect(await scene.office.run('logs', id)).toMatch(/could not follow.*set aside in.*`web\/a`/);
    expect([scene.sh(`git show intray/${id}:web/a`), scene.setAside()]).toEqual(['theirs', { a: 'mine\n' }]);
  });

  test.each([
    ['moved', 'true'],
    ['moved, and git has forgotten the worktree', 'git worktree prune'],
  ])('goes on in an office that was %s', async (_, meanwhile) => {
    const scene = new EarlierOffice();
    const id = scene.earlier('Due', {
      state: 'inbox',
      isKept: true,
      did: DRAFT,
      next: 'cat a.pdf begun',
      branch: 'fix/x',
    });
    const moved = path.join(temporaryDirectory(), 'office');
    fs.renameSync(scene.office.root, moved);
    Object.assign(scene.office, { root: moved });
    scene.sh(meanwhile);
    await scene.office.drain();
    expect(await scene.task(id)).toMatchObject({ branch: 'fix/x', report: expect.stringContaining('draft\nbegun') });
    expect(scene.worktrees()).toBe(0);
  });

  test('stays if the owner has locked it, or if only a copy of its office is upgraded', async () => {
    const scene = new EarlierOffice();
    const [locked, other] = ['Locked', 'Other'].map((title) => scene.earlier(title, { isKept: true, did: DRAFT }));
    scene.sh(`git worktree lock ${scene.worktreeOf(`intray/${locked}`)}`);
    const copy = path.join(temporaryDirectory(), 'copy');
    fs.cpSync(scene.office.root, copy, { recursive: true });
    expect((await scene.office.start(['up', '--drain'], { cwd: copy }).ended).code).toBe(0);
    expect(sh(scene.worktreeOf(`intray/${other}`), 'git branch --show-current')).toBe(`intray/${other}`);
    await scene.office.drain();
    expect([scene.worktrees(), scene.setAside()]).toEqual([1, { 'a.pdf': 'draft\n' }]);
  });

  test('is not touched while a run of the older version has its branch', async () => {
    const scene = new EarlierOffice();
    const id = scene.earlier('Checked', { isKept: true, did: DRAFT });
    const queue = new Queue(scene.office.root, () => undefined);
    onTestFinished(() => queue.close());
    // A manager's verify ran in its subtask's worktree, under this lease.
    const lease = await acquireLease(queue, `branch.app.intray/${id}`);
    await scene.office.drain();
    const next = await scene.office.add('dev', 'Next', '--continues', id, '--body', '$ cat a.pdf');
    await scene.office.up();
    await scene.office.reaches('doing', next);
    fs.writeFileSync(`${scene.worktreeOf(`intray/${id}`)}/a.pdf`, 'final\n');
    lease.release();
    expect(await scene.office.reaches('done', next)).toContain('final');
  });

  test('loses nothing, wherever the daemon is killed', { timeout: 600_000 }, async () => {
    const { struck, failures } = await explore(
      {
        name: 'take over worktrees',
        command: 'up',
        prepare: async () => () => {
          const scene = new EarlierOffice();
          const { office } = scene;
          const due = scene.earlier('Due', {
            state: 'inbox',
            isKept: true,
            did: `${DRAFT}; echo 2 > web/a`,
            next: 'cat a.pdf',
          });
          office.write('roles/dev/AGENTS.md', office.read('roles/dev/AGENTS.md').replace('attempts: 1', 'attempts: 3'));
          scene.earlier('Over', {
            isKept: true,
            did: `git switch -q --detach; ${commit('loose')}; echo b > b; echo c > c`,
          });
          return {
            root: office.root,
            start: (env) => office.start(['up', '--drain'], { env }),
            async verify() {
              await office.drain();
              assert.match((await scene.task(due)).report, /^draft/);
              assert.equal(scene.sh(`git show intray/${due}:web/a`), '2');
              assert.equal(scene.sh(`git diff --name-only main intray/${due}`), 'begun\nweb/a');
              assert.match(scene.sh('git log --branches --format=%s'), /loose/);
              expect(scene.setAside()).toMatchObject({ b: 'b\n', c: 'c\n' });
              assert.deepEqual([scene.worktrees(), fs.existsSync(office.path('work/_worktrees'))], [0, false]);
            },
          };
        },
      },
      (cases) =>
        cases.filter(
          ({ fault, point }) => fault === 'kill before' && /^(rename|fsync) work\/_worktrees.*#1$/.test(point),
        ),
    );
    expect(failures).toEqual([]);
    expect(struck.length).toBeGreaterThan(3);
  });
});

describe('a request', () => {
  function subtasks(scene: EarlierOffice, state: 'done' | 'archive', keys: object) {
    const first = scene.earlier('A', { state, did: commit('a'), keys });
    const after = { state, branch: `intray/${first}`, keys: { ...keys, continues: first } };
    return [
      first,
      scene.earlier('More', { ...after, did: commit('more') }),
      scene.earlier('Review', { ...after, did: 'true' }),
      scene.earlier('Side', { state, did: `git switch -qc side; ${commit('b')}`, keys: { ...keys, branch: 'side' } }),
      scene.earlier('Apart', { state, did: commit('apart'), branch: 'apart', keys }),
      scene.earlier('Failed', { state, did: commit('failed'), keys: { ...keys, outcome: 'failed' } }),
    ];
  }

  test("whose manager waits gets its earlier subtasks' work joined to the later", async () => {
    const scene = new EarlierOffice();
    const id = scene.team('waiting', (keys) => [
      ...subtasks(scene, 'done', keys),
      scene.earlier('Last', { state: 'inbox', isKept: true, did: 'echo last > last', keys }),
    ]);
    await scene.office.drain();
    expect((await scene.task(id)).report).toMatch(/^a\nb\nlast\nmore\nweb\n/);
    expect(await scene.states()).toEqual(['ready']);
  });

  test('that is finished needs nobody and is not checked, until it is merged, from the archive too', async () => {
    const checks = path.join(temporaryDirectory(), 'checks');
    const scene = new EarlierOffice({ land: 'auto', verify: `echo >> ${checks}; test ! -e broken` });
    const { office } = scene;
    const finished = scene.earlier('Finished', { did: commit('finished') });
    const [merged, squashed] = ['Merged', 'Squashed'].map((title) =>
      scene.earlier(title, { state: 'archive', did: commit(title) }),
    );
    const named = scene.earlier('Named', { state: 'archive', did: commit('named'), branch: 'fix/x' });
    const team = scene.team('archive', (keys) => subtasks(scene, 'archive', keys));
    scene.sh(`git merge -q intray/${merged}; git merge -q --squash intray/${squashed}; git commit -qm Squash`);
    await office.drain();
    const listed = await office.json('changes');
    expect(listed.map(({ id, state }) => [id, state]).sort()).toEqual([finished, team].map((id) => [id, 'kept']));
    await office.drain();
    expect([await scene.needs(), fs.existsSync(checks), scene.sh('git log -1 --format=%s')]).toEqual([
      [],
      false,
      'Squash',
    ]);

    expect(await office.run('diff', named)).toContain('+named');
    for (const id of [team, finished]) await office.run('merge', id);
    expect(scene.sh('ls').split('\n').sort()).toEqual(['Merged', 'Squashed', 'a', 'b', 'finished', 'more', 'web']);
    expect(fs.readFileSync(checks, 'utf8')).toBe('\n\n');
  });

  test('that fails the check does not land, and one whose subtasks conflict says what is left out', async () => {
    const scene = new EarlierOffice();
    const red = scene.earlier('Red', { state: 'archive', did: commit('broken') });
    const team = scene.team('archive', (keys) =>
      ['one', 'two'].map((text) => scene.earlier('Part', { state: 'archive', did: commit('x', text), keys })),
    );
    expect((await scene.office.try('merge', red)).code).toBe(1);
    expect(scene.sh('ls')).toBe('web');
    expect(await scene.office.json('diff', team)).toMatchObject({
      diff: expect.stringContaining('+one'),
      reason: expect.stringMatching(/is not on the branch. It conflicts/),
    });
  });

  test('is carried on from its branches, or from the base if the owner has squashed it', async () => {
    const scene = new EarlierOffice();
    const squashed = scene.earlier('Squashed', { state: 'archive', did: commit('s') });
    const team = scene.team('archive', (keys) => subtasks(scene, 'archive', keys));
    scene.sh(`git merge -q --squash intray/${squashed}; git commit -qm Squash`);
    const undo = await scene.office.add('dev', 'Undo', '--continues', squashed, '--body', '$ git rm -q s');
    const more = await scene.office.add('dev', 'More', '--continues', team, '--body', '$ cat a b > both');
    await scene.office.drain();
    expect(await scene.states()).toEqual(['ready', 'ready']);
    for (const id of [undo, more]) await scene.office.run('merge', id);
    expect(scene.sh('ls; cat both')).toBe('a\nb\nboth\nmore\nweb\na\nb');
  });
});
