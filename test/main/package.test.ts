// What the built package holds, and what it leaves to npm. install.test.ts really installs it.
import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot, start, TestOffice } from '../support/office.js';
import { typeErrorsIn } from '../support/types.js';

const read = (file) => fs.readFileSync(path.join(projectRoot, file), 'utf8');
const { dependencies, devDependencies } = JSON.parse(read('package.json'));
const { packages } = JSON.parse(read('package-lock.json'));
const chunks = () => fs.readdirSync(path.join(projectRoot, 'dist/cli')).map((name) => read(`dist/cli/${name}`));

/** The licence of each package whose code is in dist/, by "name version". */
function bundled() {
  const notices = read('dist/THIRD-PARTY-LICENSES').split('\n\n----------\n\n');
  return new Map(notices.map((notice) => [notice.split('\n')[0], notice]));
}

/** gray-matter's js-yaml is left out: in the bundle it is given intray's newer one. */
function withItsOwn(name) {
  const own = Object.keys(packages[`node_modules/${name}`].dependencies ?? {});
  return [name, ...own.filter((other) => other !== 'js-yaml').flatMap(withItsOwn)];
}

test('the dependencies are the five named packages, and the undici that Bolt needs too', () => {
  const named = ['@slack/bolt', 'chokidar', 'gray-matter', 'pino', 'proper-lockfile'];
  expect(Object.keys(dependencies)).toEqual([...named, 'undici']);
  expect(packages['node_modules/@slack/bolt'].peerDependencies).toHaveProperty('undici');
});

test('only chokidar and gray-matter, with their own dependencies, are both bundled and installed', () => {
  const installed = Object.entries(packages).filter(([folder, { dev }]) => folder && !dev);
  const both = installed
    .map(([folder, { version }]) => [folder.split('node_modules/').at(-1), version])
    .filter(([name, version]) => bundled().has(`${name} ${version}`))
    .map(([name]) => name);
  expect(new Set(both)).toEqual(new Set(['chokidar', 'gray-matter'].flatMap(withItsOwn)));
});

test('the bundled code loads nothing but Node and the dependencies', () => {
  // Not inside a string: ajv has code that writes code.
  const required = chunks().flatMap((code) => [...code.matchAll(/(?<![\w.$'`])require\(["`]([\w@][^"`]*)["`]\)/g)]);
  const outside = new Set(required.map(([, name]) => name).filter((name) => !isBuiltin(name)));
  expect([...outside].sort()).toEqual(['@slack/bolt', 'pino', 'proper-lockfile', 'undici']);
});

test('each package that the source imports, and npm does not install, has its licence shipped', () => {
  const files = fs.readdirSync(path.join(projectRoot, 'src'), { recursive: true, encoding: 'utf8' });
  const source = files.map((file) => (/\.tsx?$/.test(file) ? read(`src/${file}`) : '')).join('\n');
  const imported = Object.keys(devDependencies).filter((name) =>
    new RegExp(`(from |import\\()'${name}['/]`).test(source),
  );
  expect(imported).toContain('valibot');
  for (const name of imported)
    expect(bundled().get(`${name} ${packages[`node_modules/${name}`].version}`), name).toMatch(/copyright/i);
  expect(bundled().get('ajv, as part of another package')).toMatch(/copyright/i);
});

test('the published types resolve, and refuse wrong input and output', async () => {
  const errors = await typeErrorsIn(`import { openOffice, type TaskDetail } from 'intray';
    const office = openOffice();
    const task: TaskDetail = await office.show(await office.add({ role: 'a', title: 'b', priority: 'low' }));
    await office.add({ role: 'a', title: 'b', priority: 'high' });
    await office.work('a', ({ titel }) => titel);`);
  expect(errors).toEqual([expect.stringMatching(/^use.mts\(4,.*high/), expect.stringMatching(/^use.mts\(5,.*titel/)]);
});

test('a program that only adds a task loads no dependency, and gets no signal handler', async () => {
  const program = `import * as library from '${projectRoot}/dist/lib/library.js';
    import { createRequire } from 'node:module';
    await library.openOffice().add({ role: 'worker', title: 'x' });
    const loaded = Object.keys(createRequire(import.meta.url).cache);
    console.log(JSON.stringify([Object.keys(library), loaded, process.listenerCount('SIGTERM')]));`;
  const cwd = new TestOffice({ worker: {} }).root;
  const { stdout, stderr } = await start([process.execPath, '--input-type=module', '-e', program], { cwd }).ended;
  const exported = Object.keys(await import('../../src/main/library.js')).sort();
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual([exported, [], 0]);
});
