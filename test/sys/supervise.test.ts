import { expect, test } from 'vitest';
import { marked } from '../../src/sys/processes/marks.js';
import { describeExit, supervise } from '../../src/sys/processes/supervise.js';
import { isAlive, start } from '../support/office.js';

let runs = 0;

async function sh(script, { input = '', env = {}, cwd = '/' } = {}) {
  const chunks = { out: [], err: [] };
  const spec = {
    argv: ['sh', '-c', script],
    cwd,
    input,
    env: { PATH: '/usr/bin:/bin', ...env },
    mark: `${process.pid}-${runs++}`,
  };
  const exit = await supervise(
    { ...spec, onStdout: (chunk) => chunks.out.push(chunk), onStderr: (chunk) => chunks.err.push(chunk) },
    new AbortController().signal,
  );
  return { exit, out: Buffer.concat(chunks.out).toString(), err: Buffer.concat(chunks.err).toString() };
}

test('runs share no shell, input, output, environment or directory', async () => {
  const shells = [];
  await Promise.all(
    [0, 1, 2, 3].map(async (worker) => {
      for (let turn = 0; turn < 10; turn++) {
        const input = `${worker}-${turn}\n`.repeat(turn % 2 ? 1 : 30_000);
        const env = turn % 2 ? {} : { SECRET: 'set' };
        const { out, err } = await sh('cat; echo "$PPID $SECRET $PWD" >&2', {
          input,
          env,
          cwd: turn % 2 ? '/' : '/usr',
        });
        expect(out === input).toBe(true);
        expect(err).toMatch(turn % 2 ? /^\d+ {2}\/\n$/ : /^\d+ set \/usr\n$/);
        shells.push(Number.parseInt(err, 10));
      }
    }),
  );
  expect(new Set(shells).size).toBe(shells.length);
});

test.each([
  'sleep 600',
  'env -i sleep 600',
  'setsid sleep 600',
  'setsid sleep 600 >/dev/null 2>&1',
  'sh -c "(setsid sleep 600 & echo \\$!) &" >&2',
])('what a quick run leaves behind is killed: %s', async (leftover) => {
  for (let turn = 0; turn < 5; turn++) {
    const { out, err } = await sh(`${leftover} & echo $!`);
    for (const pid of (out + err).trim().split('\n')) await expect.poll(() => isAlive(Number(pid))).toBe(false);
  }
});

test('output that trails the exit is kept, and a death by signal is named', async () => {
  expect((await sh('(sleep 0.02; echo late) & echo early')).out).toBe('early\nlate\n');
  expect(describeExit((await sh('kill -KILL $$')).exit)).toBe('exited with code 137 (SIGKILL)');
  expect(describeExit((await sh('kill -KILL 0')).exit)).toBe('was killed by SIGKILL');
  expect((await sh('echo fine')).out).toBe('fine\n');
});

test('a process that escapes with no mark cannot write into a later run', async () => {
  const { out } = await sh('setsid env -i /bin/sh -c "while echo intruder >&2; do /bin/sleep 0.01; done" & echo $!');
  expect(await sh('sleep 0.1')).toMatchObject({ out: '', err: '' });
  await expect.poll(() => isAlive(Number(out))).toBe(false);
});

test('a run that leaves its output non-blocking takes nothing from the next', async () => {
  const child = `process.stdout.write('x'); process.kill(process.pid, 'SIGKILL')`;
  await sh(`"${process.execPath}" -e "${child}"; true`);
  const input = Array.from({ length: 300_000 }, (_, line) => `${line}\n`).join('');
  const { exit, out } = await sh('cat; true', { input });
  expect([exit.code, out === input]).toEqual([0, true]);
});

test('all three streams are ordinary pipes, which can be opened by name', async () => {
  const script =
    'test -p /dev/stdin -a -p /dev/stdout -a -p /dev/stderr && cat /dev/stdin > /dev/stdout; echo b > /dev/stderr';
  expect(await sh(script, { input: 'a' })).toEqual({ exit: { code: 0, signal: null }, out: 'a', err: 'b\n' });
});

test('output is whole although the program signals its group, or leaves something that holds the pipe', async () => {
  const lines = (await sh('trap "" TERM; kill 0; seq 200000')).out;
  expect(lines.endsWith('\n200000\n')).toBe(true);
  expect((await sh('env -i /bin/sleep 600 & seq 200000')).out === lines).toBe(true);
});

test('input that is never read holds nothing up', async () => {
  expect(await sh('echo done', { input: 'x'.repeat(4_000_000) })).toMatchObject({ exit: { code: 0 }, out: 'done\n' });
});

test.runIf(process.platform === 'linux')(
  'a process that is for ever starting a new program keeps its mark',
  async () => {
    const env = { INTRAY_MARK: `again-${process.pid}`, AGAIN: 'exec /bin/sh -c "$AGAIN"' };
    const { pid } = start(['/bin/sh', '-c', env.AGAIN], { env });
    const looks = Array.from({ length: 500 }, () =>
      marked(
        (mark) => mark === env.INTRAY_MARK,
        () => [pid],
      ),
    );
    expect(looks.filter((found) => found.length === 0)).toEqual([]);
  },
);
