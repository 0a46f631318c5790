// From a request to main, on the real Claude Code CLI.
import { expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { frontmatterOf, temporaryDirectory, until } from '../support/office.js';
import { agentOffice } from './harness.js';
import { byPart, delegate } from './parts.js';

const PROJECT = `
mkdir uses
echo 'greet() { echo Hello; }' > library.sh
echo greet > uses/first.sh
echo 'Call greet.' > README
echo 'set -e; . ./library.sh; for use in uses/*; do . ./$use; done' > check.sh
git add .; git commit -qm project`;

const commit = (edit: string, message: string) => ({
  shell: `${edit} && git add -A && git commit -qm '${message}' && sh check.sh && echo "GREEN-$((6*7))"`,
});

test('three workers, a conflict, a red pair, a rejected review and a hotfix end as one green commit on main', async () => {
  const { office, model, repo } = await agentOffice({
    pm: { runner: 'claude', repo: 'app', delegates_to: ['dev', 'reviewer'] },
    dev: { runner: 'claude', concurrency: 3 },
    reviewer: { runner: 'claude', tools: ['shell'] },
  });
  sh(repo, PROJECT);
  office.write('repos.yaml', `repos:\n  app:\n    path: ${repo}\n    verify: sh check.sh\n`);
  const workers = ['rename', 'caller', 'manual'];
  const once = (condition, step) => async () => (await until(condition, 170_000)) && step;
  const sideBySide = (step) => once(() => workers.every((part) => seen[part]), step);
  const afterRename = (text: string) => once(() => office.text('done', '__dev__rename'), { text });
  const review = { shell: 'tail library.sh README uses/*; git rev-parse HEAD' };

  const { script, seen } = byPart({
    pm: [
      ...workers.map((part) => delegate('dev', part, { body: `PART-${part}` })),
      (ids) => delegate('reviewer', 'review', { after: ids }),
      { text: 'Handed out.' },
      (ids) => delegate('dev', 'rework', { body: 'PART-rework', continues: ids[0] }),
      (ids) => delegate('reviewer', 'second look', { after: [ids[4]] }),
      { text: 'Sent back.' },
      { shell: 'cat CHANGES; git rev-parse HEAD' },
      { text: '挨拶を改名しました。' },
    ],
    rename: [sideBySide(commit('sed -i s/greet/welcome/ library.sh README uses/*', 'rename')), { text: 'RENAMED' }],
    caller: [
      sideBySide(commit('echo greet > uses/second.sh', 'call')),
      afterRename('CALLED'),
      commit('sed -i s/greet/welcome/ uses/second.sh', 'follow the rename'),
      { text: 'Mended.' },
    ],
    manual: [
      sideBySide(commit("echo 'Call greet, once.' > README", 'explain')),
      afterRename('EXPLAINED'),
      { shell: 'cat README' },
      commit("echo 'Call welcome, once.' > README", 'resolve'),
      { text: 'Resolved.' },
    ],
    reviewer: [
      review,
      { mcp: 'fail', input: { rejected: true, reason: 'NO-CHANGELOG' } },
      { text: 'Rejected.' },
      { shell: 'cat CHANGES; git rev-parse HEAD' },
      { text: 'It passes.' },
    ],
    rework: [commit('echo "Renamed $((40+2))" > CHANGES', 'changelog'), { text: 'Added.' }],
  });
  model.play(script);
  const id = await office.add('pm', 'Rename the greeting');
  await office.drain();

  const tip = sh(repo, `git rev-parse intray/${id}`);
  const keysOf = (part: string) => frontmatterOf(office.text('done', `__dev__${part}`));
  for (const part of workers) {
    expect(seen[part][1], `${part} is green by itself`).toContain('GREEN-42');
    expect(keysOf(part)).toMatchObject({ outcome: 'succeeded', attempts: 1 });
  }
  expect(new Set(workers.map((part) => keysOf(part).checkout)).size).toBe(3);
  expect(seen.caller[2]).toMatch(/CALLED[\s\S]*greet: not found[\s\S]*your work merged with/);
  expect(seen.manual[2]).toMatch(/EXPLAINED[\s\S]*conflicts[^"]*README/);
  expect(seen.manual[3]).toMatch(/<{7} HEAD\\nCall greet, once.\\n={7}\\nCall welcome.\\n>{7}/);
  expect(seen.reviewer[1]).toMatch(/welcome\(\)[^"]*Call welcome, once[^"]*second.sh <==\\nwelcome/);
  expect(seen.pm[5]).toContain('NO-CHANGELOG');
  expect(seen.rework[0]).toContain('RENAMED');
  for (const request of [seen.reviewer[4], seen.pm[9]]) expect(request).toContain(`Renamed 42\\n${tip}`);
  expect((await office.json('report')).requests).toMatchObject([
    {
      id,
      outcome: 'succeeded',
      report: expect.stringMatching(`改名しました[^]*${tip.slice(0, 10)}[^]*5 files changed`),
    },
  ]);
  expect(await office.json('changes')).toMatchObject([{ id, state: 'ready', commit: tip, verified: ['sh check.sh'] }]);
  expect(sh(repo, 'git log --format=%s main')).toBe('project\nfirst');

  const hotfix = sh(repo, "echo 'echo Hotfix' > uses/third.sh; git add .; git commit -qm hotfix; git rev-parse HEAD");
  const calls = model.requests.length;
  await office.run('merge', id);
  expect(sh(repo, 'git log -1 --format=%P main; git status -s')).toBe(`${hotfix} ${tip}`);
  expect(sh(temporaryDirectory(), `git clone -q ${repo} .; sh check.sh; cat README CHANGES`)).toBe(
    'Hello\nHello\nHotfix\nCall welcome, once.\nRenamed 42',
  );
  expect([await office.json('changes'), model.requests.length]).toEqual([[], calls]);
}, 400_000);
