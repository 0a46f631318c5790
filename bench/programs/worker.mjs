// What each peer's worker process does. These programs are plain JavaScript, since a TypeScript loader
// would enlarge the process and so slow each spawn.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Calls `start(settings, handle)` when it is told to go. Speaks to startWorker in queues/queue.ts. */
export async function serve(start) {
  const settings = JSON.parse(process.argv[2]);
  console.log('loaded');
  await once(process.stdin, 'data');
  process.stdin.on('end', () => process.exit(1));
  await start(settings, (id) => runCommand(settings.command, id));
  console.log('serving');
}

/** Keeps no output, which is the least that a worker can do. */
async function runCommand(command, id) {
  const child = spawn('/bin/sh', ['-c', command], { stdio: 'ignore', env: { ...process.env, INTRAY_TASK: id } });
  const [code] = await once(child, 'exit');
  if (code !== 0) throw new Error(`The command exited with ${code}.`);
}
