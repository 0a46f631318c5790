// A feature's folder and its line in the list are all there is to it.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { projectRoot, start, TestOffice, temporaryDirectory } from '../support/office.js';

test.each(fs.readdirSync(`${projectRoot}/src/features`))('without %s, the rest builds and works', async (feature) => {
  const copy = temporaryDirectory();
  for (const part of ['src', 'scripts', 'roles', '_shared', 'package.json', 'tsconfig.json', 'LICENSE'])
    fs.cpSync(`${projectRoot}/${part}`, `${copy}/${part}`, { recursive: true });
  fs.symlinkSync(`${projectRoot}/node_modules`, `${copy}/node_modules`);
  fs.rmSync(`${copy}/src/features/${feature}`, { recursive: true });
  const list = fs.readFileSync(`${copy}/src/main/features.ts`, 'utf8');
  fs.writeFileSync(`${copy}/src/main/features.ts`, list.replace(new RegExp(`^.*/${feature}/.*\n`, 'm'), ''));

  for (const script of ['typecheck', 'prepare']) {
    const { code, stdout, stderr } = await start(['npm', 'run', '-s', script], { cwd: copy, env: { HOME: copy } })
      .ended;
    expect(code, stdout + stderr).toBe(0);
  }
  const office = new TestOffice({ engineer: 'echo finished' });
  const intray = (...args) => start([process.execPath, `${copy}/dist/bin/intray`, ...args], { cwd: office.root }).ended;
  for (const args of [['--help'], ['add', 'engineer', 'x'], ['up', '--drain'], ['check'], ['status']])
    expect(await intray(...args)).toMatchObject({ code: 0 });
  expect((await intray('report')).stdout).toContain('finished');
});
