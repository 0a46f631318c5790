import fs from 'node:fs';
import path from 'node:path';
import { projectRoot, start, temporaryDirectory } from './office.js';

/** What tsc says of a user's program, in a project that has only the package and its dependencies. */
export async function typeErrorsIn(program: string) {
  const project = temporaryDirectory();
  for (const part of ['package.json', 'dist/lib'])
    fs.cpSync(path.join(projectRoot, part), path.join(project, 'node_modules/intray', part), { recursive: true });
  const { dependencies } = JSON.parse(fs.readFileSync(path.join(projectRoot, 'package.json'), 'utf8'));
  for (const name of [...Object.keys(dependencies), '@types/node']) {
    const link = path.join(project, 'node_modules', name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(path.join(projectRoot, 'node_modules', name), link);
  }
  fs.writeFileSync(path.join(project, 'use.mts'), program);
  const tsc = [path.join(projectRoot, 'node_modules/.bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext'];
  const { stdout, stderr } = await start([...tsc, '--types', 'node', 'use.mts'], { cwd: project }).ended;
  return `${stdout}${stderr}`.split('\n').filter((line) => /^\S/.test(line));
}
