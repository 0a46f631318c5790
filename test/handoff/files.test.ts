// The handoffs' folders and files, as people and their file managers leave them.
import { expect, test } from 'vitest';
import { Lab, put } from './lab.js';

const APPLE_DOUBLE = '\0\x05\x16\x07\0\x02\0\0Mac OS X';
const JUNK = Object.fromEntries(
  ['._x.json', '._x.md', '._mean.txt', '.DS_Store', 'Thumbs.db', 'desktop.ini'].map((name) => [name, APPLE_DOUBLE]),
);

test('junk is no request, receipt, result or work', async () => {
  const lab = new Lab({}, 'mkdir out; touch out/.DS_Store ._notes.md; echo Nothing to do');
  const handoffs = lab.path('state/cross-repo-handoffs');
  const inOffice = ['', 'analysis', 'analysis/queue', 'analysis/receipts', 'paper/queue'].map(
    (to) => `${handoffs}/${to}`,
  );
  const inRepo = ['', 'out', 'plans'].map((folder) => `${lab.analysis}/${folder}`);
  for (const folder of [...inOffice, ...inRepo, lab.home, lab.path('_shared/.run/preflights')]) put(folder, JUNK);
  const sent = [await lab.mechanical('library', 'Bump'), await lab.send('library', 'New method')];
  sent.push(await lab.mechanical('analysis', 'Rebuild', '--depends-on', sent[1]));
  await lab.run('approve', sent[1]);
  await lab.drain();
  const all = await lab.json('handoff', 'ls', '--all');
  expect(all.map(({ id, state }) => [id, state]).sort()).toEqual(sent.map((id) => [id, 'done']).sort());
  expect(await lab.attention()).toEqual([]);
});

test('repos.yaml, a request and a receipt may be in flow style', async () => {
  const lab = new Lab();
  const analysis = { path: lab.analysis, depends_on: ['library'], apply: ['sh run.sh'], results: ['out/'] };
  lab.write('repos.yaml', JSON.stringify({ repos: { library: { path: lab.library }, analysis } }));
  const old = lab.handwrite('analysis/old', '{"from": "library"}');
  lab.write(lab.fileOf(old, 'receipts'), '---\n{disposition: done}\n---\n');
  const address = lab.handwrite('analysis/next', '{from: library, class: mechanical, depends_on_items: [old]}');
  expect((await lab.drained(address)).disposition).toBe('done');
});
