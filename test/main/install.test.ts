// The package as a new user gets it, from a copy of the checkout that has nothing installed or built.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot, start, temporaryDirectory, until } from '../support/office.js';

const options = { timeout: 600_000 };
/** Without what the outer `npm test` adds, which would steer the inner npm. */
const outside = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|command|config_(local_)?prefix)|VITEST|NODE_ENV)/.test(name),
  ),
);
const env = {
  ...outside,
  PATH: process.env.PATH.replaceAll(/[^:]*node_modules[^:]*:/g, ''),
  npm_config_prefer_offline: 'true',
};

async function sh(cwd, script, more = {}) {
  const { code, stdout, stderr } = await start(['sh', '-ec', script], { cwd, env: { ...env, ...more } }).ended;
  expect(code, `${script}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

async function freshClone() {
  const clone = temporaryDirectory();
  const files = execFileSync('git', ['-c', 'safe.directory=*', 'ls-files', '-zco', '--exclude-standard'], {
    cwd: projectRoot,
    encoding: 'utf8',
  });
  for (const file of files.split('\0').filter((name) => name && fs.existsSync(path.join(projectRoot, name)))) {
    fs.cpSync(path.join(projectRoot, file), path.join(clone, file));
  }
  await sh(clone, 'git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm all');
  return clone;
}

async function installAndUse(source) {
  const home = temporaryDirectory();
  await sh(home, `echo '{"type":"module"}' > package.json && npm install '${source}'`);
  const PATH = `${home}/node_modules/.bin:${env.PATH}`;
  await sh(home, "intray init office && cd office && intray role add shout --command 'grep ^title: | tr a-z A-Z'", {
    PATH,
  });
  const office = path.join(home, 'office');
  const daemon = start([`${home}/node_modules/.bin/intray`, 'up'], { cwd: office });
  expect(await sh(office, 'intray add shout hello --wait', { PATH })).toContain('TITLE: HELLO');
  daemon.child.kill('SIGINT');
  expect((await daemon.ended).code).toBe(0);
  for (const kick of ['kick', '_shared/kick.sh']) {
    expect(await sh(office, `id=$(intray add shout kicked); ${kick} shout; intray wait $id`, { PATH })).toContain(
      'TITLE: KICKED',
    );
    await until(() => fs.readdirSync(`${office}/_shared/.run/desks`).length === 0);
  }
  return home;
}

test('npm start works on a fresh clone, and the package that it packs works outside it', options, async () => {
  const clone = await freshClone();
  const TMPDIR = temporaryDirectory();
  const output = await sh(clone, 'npm start', { TMPDIR });
  expect(output).toMatch(
    /rejected +reviewer[\s\S]* ready +shop[\s\S]*\+percent=[\s\S]*Merged "Add discounts" into main[\s\S]*Merge intray\/.*: Add discounts[\s\S]*Describe discounts/,
  );
  expect(fs.readdirSync(TMPDIR).filter((name) => name.includes('intray'))).toEqual([]);
  expect(await sh(clone, 'git status --short')).toBe('');

  const home = await installAndUse(path.join(clone, (await sh(clone, 'npm pack --silent')).trim()));
  // What the files hold. `du` also counts the unused part of each one's last block, which differs by filesystem.
  const installed = fs.readdirSync(`${home}/node_modules`, { recursive: true, encoding: 'utf8' });
  const sizes = installed.map((file) => fs.lstatSync(`${home}/node_modules/${file}`)).filter((one) => one.isFile());
  expect(sizes.reduce((sum, { size }) => sum + size, 0) / 2 ** 20).toBeLessThan(22);

  const program = `import { openOffice, work } from 'intray';
    const office = openOffice('office');
    const { id } = await office.add({ role: 'legal', title: 'Read this' });
    await (await work('legal', (task) => \`Read: \${task.title}\`, { office: 'office', drain: true })).done;
    console.log((await office.show({ id })).report);`;
  fs.writeFileSync(`${home}/use.js`, program);
  fs.writeFileSync(
    `${home}/use.ts`,
    `${program}\n// @ts-expect-error: there is no such priority\nawait office.add({ role: 'a', title: 'b', priority: 'high' });`,
  );
  expect(await sh(home, 'node use.js')).toBe('Read: Read this\n');
  await sh(
    home,
    `${clone}/node_modules/.bin/tsc --noEmit --strict --module nodenext --types node --typeRoots ${clone}/node_modules/@types use.ts`,
  );
});

test('it installs from a git URL', options, async () => {
  await installAndUse(`git+file://${await freshClone()}`);
});
