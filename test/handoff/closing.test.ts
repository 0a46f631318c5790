// An approved handoff is done only once the preflight, run again on its closing commit, moves nothing.
import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openOffice } from '../../src/main/library.js';
import { intrayBin, isAlive, type RoleSpec, until } from '../support/office.js';
import { git, Lab, put } from './lab.js';

const RERUN = 'sh ../library/mean.sh > p.txt';
const COMMIT = `${RERUN}; git commit -qam Rerun; echo Reran`;
const BY_HAND = { script: 'true', runner: 'none', command: undefined };

/** The number is tracked in analysis, and paper copies it. The preflight has shown 0.04 → 0.06. */
async function moved(role: RoleSpec = 'echo done') {
  const paper = { apply: ['cp ../analysis/p.txt table.txt'] };
  const lab = new Lab({ analysis: { apply: [RERUN], results: undefined }, paper }, role);
  lab.commit(lab.analysis, { 'p.txt': '0.04\n' });
  lab.commit(lab.paper, { 'table.txt': '0.04\n' });
  lab.commit(lab.library, { 'mean.sh': 'echo 0.06\n' });
  const first = await lab.mechanical('library', 'Bump');
  const second = await lab.mechanical('analysis', 'Rebuild', '--depends-on', first);
  expect((await lab.drained(first)).disposition).toBe('awaiting_approval');
  return { lab, first, second };
}

async function expectHeld({ lab, first, second }: Awaited<ReturnType<typeof moved>>) {
  await lab.drain();
  expect(lab.receipt(first)).toMatchObject({
    disposition: 'blocked',
    check: 'failed',
    reason: expect.stringContaining('changed 1 file: p.txt'),
  });
  expect(lab.receipt(second)).toMatchObject({ disposition: 'blocked', reason: `Waiting for ${first}.` });
}

async function mcpIn(lab: Lab) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [intrayBin, 'mcp'], cwd: lab.root }),
  );
  onTestFinished(() => client.close());
  return client;
}

describe('a task that succeeds', () => {
  test('and changes nothing blocks it, which is checked once and told once', async () => {
    const scene = await moved();
    const { lab, first, second } = scene;
    await lab.run('approve', first);
    await expectHeld(scene);
    expect((await lab.json('handoff', 'show', first)).diff).toContain('-0.04\n+0.06');
    expect((await lab.json('report')).notices).toMatchObject([
      { kind: 'handoff-blocked', task: first, remedy: expect.stringMatching(/handoff done.*approve.*waive/) },
    ]);
    const receipt = lab.receipt(first);
    await lab.drain();
    expect(lab.receipt(first)).toEqual(receipt);
    expect((await lab.json('report')).notices).toEqual([]);
    expect(await lab.attention()).toMatchObject([{ task: first }]);

    const commit = lab.commit(lab.analysis, { 'p.txt': '0.06\n' });
    await lab.run('handoff', 'done', first);
    expect(lab.receipt(first)).toMatchObject({ disposition: 'done', check: 'passed', commit });
    expect((await lab.drained(second)).promotion).toMatch(/changed 1 file: table\.txt/);
  });

  test('and commits the change closes it at that commit, and dependants wait for the merge', async () => {
    const { lab, first, second } = await moved(COMMIT);
    await lab.run('approve', first);
    await lab.drain();
    const { disposition, commit } = lab.receipt(first);
    expect([disposition, git(lab.analysis, 'show', `${commit}:p.txt`)]).toEqual(['done', '0.06']);
    expect(lab.receipt(second).disposition).toBe('awaiting_approval');
    await lab.run('handoff', 'approve', second, '--by-hand');
    expect((await lab.try('handoff', 'done', second)).stderr).toMatch(/analysis does not have the commit/);
    git(lab.analysis, 'merge', '-q', commit);
    lab.commit(lab.paper, { 'table.txt': '0.06\n' });
    expect((await lab.json('handoff', 'done', second)).state).toBe('done');
  });

  test.each([
    ['commits something else', 'echo Seen > notes.txt; git add -A; git commit -qm Notes; echo done'],
    ['commits a wrong number', 'echo 0.05 > p.txt; git commit -qam Rerun; echo done'],
  ])('and %s blocks it', async (_, script) => {
    const scene = await moved(script);
    await scene.lab.run('approve', scene.first);
    await expectHeld(scene);
  });

  test('and leaves the change uncommitted closes it at the commit that intray makes', async () => {
    const { lab, first, second } = await moved(`${RERUN}; echo done`);
    await lab.run('approve', first);
    await lab.drain();
    const { disposition, commit } = lab.receipt(first);
    expect([disposition, git(lab.analysis, 'show', `${commit}:p.txt`)]).toEqual(['done', '0.06']);
    expect(lab.receipt(second).promotion).toMatch(/analysis does not have the commit/);
  });

  test('and leaves the change in a stash blocks it, until a retry commits', async () => {
    const scene = await moved(
      `${RERUN}; if [ -e "$INTRAY_OFFICE/gate-commit" ]; then git commit -qam Rerun; else git stash -q; fi; echo done`,
    );
    const { lab, first } = scene;
    const { task } = await lab.json('handoff', 'approve', first);
    await expectHeld(scene);
    expect((await lab.json('handoff', 'show', first)).evidence).toMatch(/Not committed.*stashes/);
    lab.open('commit');
    await lab.run('retry', task);
    await lab.drain();
    expect(lab.receipt(first).disposition).toBe('done');
  });

  test('without the change can be followed by a new one, on its branch and told why', async () => {
    const scene = await moved('touch notes.txt; git add -A; git commit -qm Notes; echo done');
    const { lab, first } = scene;
    await lab.run('approve', first);
    await expectHeld(scene);
    lab.write('roles/analyst/run.sh', `test -e notes.txt && ${COMMIT}`);
    await lab.run('approve', first);
    expect(lab.text('inbox')).toMatch(/Closing check[\s\S]*\+0\.06/);
    await lab.drain();
    expect(lab.receipt(first).disposition).toBe('done');
    expect(lab.read(lab.fileOf(first, 'receipts')).match(/^## .*/gm)).toEqual([
      '## Report',
      '## Closing check',
      '## Diff',
    ]);
  });

  test.each(['intray done', 'mv'])('by %s is checked too', async (how) => {
    const scene = await moved(BY_HAND);
    const { lab, first } = scene;
    const { task } = await lab.json('handoff', 'approve', first);
    const [file] = lab.files('inbox');
    if (how === 'mv') fs.renameSync(`${lab.dir('inbox')}/${file}`, `${lab.dir('done')}/${file}`);
    else await lab.run('claim', 'analyst').then(() => lab.run('done', task));
    await expectHeld(scene);
  });

  test.each([
    ['makes none', 'echo done'],
    ['makes a wrong one', 'mkdir out; echo 4.2 > out/mean.txt; echo done'],
  ])('and %s of the ignored results blocks it, a substantive one too', async (_, script) => {
    const lab = new Lab({}, script);
    lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
    const address = await lab.send('library', 'New method');
    await lab.run('approve', address);
    await lab.drain();
    expect(lab.receipt(address)).toMatchObject({
      disposition: 'blocked',
      reason: expect.stringMatching(/out\/mean\.txt/),
    });
  });

  test('is checked by the next drainer, if the first is killed', async () => {
    const { lab, first } = await moved(BY_HAND);
    const wait = `echo $$ >> ${lab.path('pids')}; until [ -e ${lab.path('gate-go')} ]; do sleep 0.02; done`;
    lab.configure({ analysis: { apply: [wait, RERUN], results: undefined } });
    const { task } = await lab.json('handoff', 'approve', first);
    await lab.run('claim', 'analyst');
    await lab.run('done', task);
    const drainer = lab.start(['handoff', 'drain', 'analysis']);
    const pid = Number(await until(() => lab.lines('pids')[0]));
    drainer.child.kill('SIGKILL');
    await drainer.ended;
    expect(lab.receipt(first).disposition).toBe('in_progress');
    const next = lab.drained(first);
    await until(() => lab.lines('pids').length === 2);
    expect(isAlive(pid)).toBe(false);
    lab.open('go');
    expect((await next).check).toBe('failed');
  });
});

describe('closing by hand', () => {
  test.each<[string, (lab: Lab, id: string) => Promise<string>]>([
    ['the command line', async (lab, id) => (await lab.try('handoff', 'done', id)).stderr],
    [
      'MCP',
      async (lab, id) =>
        (await (await mcpIn(lab)).callTool({ name: 'handoff_done', arguments: { id } })).content[0].text,
    ],
    [
      'the library',
      (lab, id) => {
        const office = openOffice(lab.root);
        return office
          .handoffDone({ id })
          .then(String, String)
          .finally(() => office.close());
      },
    ],
  ])('through %s needs the change to be committed', async (_, close) => {
    const scene = await moved();
    const { lab, first } = scene;
    await lab.run('handoff', 'approve', first, '--by-hand');
    put(lab.analysis, { 'p.txt': '0.06\n' });
    expect(await close(lab, first)).toMatch(/is blocked.*Not committed in \S+: p\.txt\.\n.*\n.*handoff waive/);
    await expectHeld(scene);
    lab.commit(lab.analysis, {});
    await close(lab, first);
    expect(lab.receipt(first).disposition).toBe('done');
  });

  test.each([
    ['no apply', { apply: undefined }, /have no "apply"/],
    ['a setup that fails', { setup: 'exit 3' }, /exited with code 3/],
    ['a command that hangs', { apply: 'sleep 600' }, /timed out/, '1s'],
  ])('is blocked if the preflight cannot run: %s', async (_, analysis, cause, timeout = '1h') => {
    const lab = new Lab({ analysis }, { script: 'true', timeout });
    const address = await lab.send('library', 'New method');
    await lab.run('handoff', 'approve', address, '--by-hand');
    expect(await lab.try('handoff', 'done', address)).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    expect(lab.receipt(address).disposition).toBe('blocked');
  });

  test('that fails leaves its task to go on, and makes no second one', async () => {
    const { lab, first } = await moved(COMMIT);
    await lab.run('approve', first);
    expect((await lab.try('handoff', 'done', first)).code).toBe(1);
    expect((await lab.try('approve', first)).stderr).toMatch(/still has a task at work/);
    await lab.drain();
    expect(lab.receipt(first).disposition).toBe('done');
  });

  test('cannot be done by editing the receipt', async () => {
    const { lab, first, second } = await moved();
    const file = lab.fileOf(first, 'receipts');
    lab.write(file, lab.read(file).replace('disposition: awaiting_approval', 'disposition: done'));
    expect((await lab.drained(second)).reason).toBe(`Waiting for ${first}.`);
    expect(await lab.attention()).toMatchObject([{ kind: 'bad-file', text: expect.stringMatching(/no check/) }]);
    lab.write(file, lab.read(file).replace('disposition: done', 'disposition: blocked'));
    expect((await lab.drained(first)).disposition).toBe('awaiting_approval');
  });
});

describe('a waiver', () => {
  test('needs a failed check and a reason, is recorded, and lets no dependant close by itself', async () => {
    const { lab, first, second } = await moved();
    await lab.run('approve', first);
    const { hash } = await lab.json('handoff', 'show', first);
    expect((await lab.try('handoff', 'waive', first, 'Trust me')).stderr).toMatch(/no failed check/);
    await lab.drain();
    for (const bad of [[], [' '], ['Fine', '--hash', hash]]) {
      expect((await lab.try('handoff', 'waive', first, ...bad)).code).not.toBe(0);
    }
    await lab.run('handoff', 'waive', first, '投稿版は 0.04 のまま');
    expect(lab.receipt(first)).toMatchObject({
      disposition: 'done',
      check: 'waived',
      waived_by: 'person (cli)',
      reason: '投稿版は 0.04 のまま',
      check_problem: expect.stringContaining('p.txt'),
    });
    expect(await lab.run('handoff', 'ls', '--all')).toContain('done (waived)');
    expect(await lab.drained(second)).toMatchObject({
      disposition: 'awaiting_approval',
      promotion: expect.stringContaining('was waived (投稿版は 0.04 のまま)'),
    });
    await lab.run('handoff', 'approve', second, '--by-hand');
    expect((await lab.json('handoff', 'done', second)).check).toBe('passed');
  });

  test("is not a run's to give, nor an agent's through MCP", async () => {
    const scene = await moved();
    const { lab, first } = scene;
    await lab.run('approve', first);
    await lab.drain();
    lab.write('roles/analyst/run.sh', `intray handoff waive ${first} Fine 2> "$INTRAY_OFFICE/refusal"; echo Tried`);
    await lab.add('analyst', 'Waive it');
    await expectHeld(scene);
    expect(lab.read('refusal')).toMatch(/Only a person can waive/);
    const names = (await (await mcpIn(lab)).listTools()).tools.map(({ name }) => name);
    expect([names.includes('handoff_done'), names.includes('handoff_waive')]).toEqual([true, false]);
  });
});

test('receipts from before the check stay done if they were, and are checked if they were open', async () => {
  const scene = await moved();
  const { lab, first } = scene;
  const old = lab.handwrite('analysis/old', 'from: library');
  const done = '---\ndisposition: done\nreason: By hand.\napproved_at: 2027-01-01T10:30:00.000Z\n---\n';
  lab.write(lab.fileOf(old, 'receipts'), done);
  const next = lab.handwrite('paper/next', `from: analysis\nclass: mechanical\ndepends_on_items: ${old}`);
  await lab.run('approve', first);
  const file = lab.fileOf(first, 'receipts');
  lab.write(file, lab.read(file).replace(/^check: .*\n/m, ''));
  await expectHeld(scene);
  expect([lab.read(lab.fileOf(old, 'receipts')), lab.receipt(next).disposition]).toEqual([done, 'done']);
});
