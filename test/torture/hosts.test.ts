// One office on GlusterFS, served by two hosts. The waits are the product's own: 20 s to give up, 30 s to be dead.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { figures } from '../reliability/inspect.js';
import { frontmatterOf, projectRoot, until } from '../support/office.js';
import { type Host, isRunning, obstacle } from './hosts/cluster.js';
import { twoHosts } from './hosts/scene.js';

vi.setConfig({ testTimeout: 400_000 });
const missing = obstacle();
beforeEach(({ skip }) => skip(missing !== undefined, `GlusterFS ${missing}`));

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const reportOf = (text: string) => text.split('## Report\n')[1]?.trim();

/** Runs a program that has `office`, the library's client, and gives what it prints. */
function script(host: Host, code: string) {
  const library = JSON.stringify(path.join(projectRoot, 'dist/lib/library.js'));
  const program = `import fs from 'node:fs'; import { openOffice } from ${library}; const office = openOffice(); ${code}`;
  return host.sh(`${process.execPath} --input-type=module <<'END'\n${program}\nEND`);
}

const addMany = (host: Host, role: string, count: number, pause = '0') =>
  script(
    host,
    `for (let n = 0; n < ${count}; n++) {
       const { id } = await office.add({ role: '${role}', title: 'task ' + n });
       console.log(id, Number(process.hrtime.bigint() / 1000000n));
       await new Promise((resolve) => setTimeout(resolve, ${pause}));
     }`,
  ).then((output) =>
    output
      .trim()
      .split('\n')
      .map((line) => line.split(' ')),
  );

const STARTS = 'echo $INTRAY_TASK >>"$SCRATCH/started"';

/** For 20 tasks, in order of size: the milliseconds from `add` returning to the run's first command. */
async function pickUpDelays(adder: Host, lines: (name: string) => string[]) {
  const before = lines('started').length;
  const seen = new Map<string, number>();
  const adding = addMany(adder, 'engineer', 20, '400 + n * 37 % 200');
  await until(() => {
    for (const id of lines('started')) if (!seen.has(id)) seen.set(id, Number(process.hrtime.bigint() / 1000000n));
    return seen.size === before + 20;
  }, 180_000);
  return (await adding).map(([id, at]) => seen.get(id) - Number(at)).sort((x, y) => x - y);
}

/** The slowest follows the load, since the server and both hosts share this machine's cores. */
function judgePickUp(where: string, delays: number[]) {
  const [load] = os.loadavg();
  const isBusy = load > 3 * os.availableParallelism();
  const slowest = `slowest of 20 ${delays[19]} ms${isBusy ? ' (NOT CHECKED on so busy a machine)' : ''}`;
  figures(`GlusterFS: pick-up ${where}: median ${delays[10]} ms, ${slowest}, at load ${load.toFixed(1)}`);
  if (!isBusy) expect(delays[19]).toBeLessThan(1000);
}

/** On host a, a run and a process that has left its group show that they live until they are killed. */
const STUCK_ON_A = `
echo "$HOST $INTRAY_TASK" >>"$SCRATCH/started"
if [ "$HOST" = a ] && [ ! -e "$SCRATCH/mended" ]; then
  cd /
  setsid sh -c 'while :; do echo . >>"$SCRATCH/pulse"; sleep 0.1; done' &
  while :; do echo . >>"$SCRATCH/pulse"; sleep 0.1; done
fi
sleep 1.5; echo "by $HOST"`;

test.each([
  ['shared: true, the adding host 5 minutes behind', 'shared: true', -300],
  ['no setting', 'timezone: UTC', 0],
])('a task added on one host starts on the other within a second (%s)', async (_, company, clock) => {
  const role = { script: STARTS, concurrency: 4, tick: '10m' };
  const { a, b, lines, files } = await twoHosts({ engineer: role }, { company, clocks: [0, clock] });
  const daemon = await a.up();
  expect(daemon.output().includes('network mount (fuse.glusterfs)')).toBe(company !== 'shared: true');
  const delays = await pickUpDelays(b, lines);
  judgePickUp('across hosts', delays);
  expect(delays[10]).toBeLessThan(1000);
  await until(() => files('done').length === 20);
});

test('two hosts share a role, and each task runs once', async () => {
  const role = { script: 'echo "$INTRAY_TASK" >>"$SCRATCH/started"; echo "$HOST"', concurrency: 4 };
  const { a, b, lines, files, texts, live } = await twoHosts({ engineer: role });
  const ids = (await Promise.all([a, b].map((host) => addMany(host, 'engineer', 150)))).flat().map(([id]) => id);
  const began = performance.now();
  await Promise.all([a.intray('up', '--drain'), b.intray('up', '--drain')]);
  figures(`GlusterFS: two hosts drain ${Math.round(300_000 / (performance.now() - began))} tasks a second`);
  expect(live()).toEqual([]);
  expect(files('done').map((file) => file.split('__')[0])).toEqual(ids.sort());
  expect(lines('started').sort()).toEqual(ids);
  expect(new Set(texts('done').map(reportOf))).toEqual(new Set(['a', 'b']));
});

test('results can be read afterwards, though listings overlapped their rewrites', async () => {
  const { cluster, a, b, files, tasks } = await twoHosts({ engineer: { script: 'echo "<<result>>"', concurrency: 4 } });
  await addMany(a, 'engineer', 600);
  for (const host of [a, b]) await host.sh(`(while :; do ls ${tasks}/doing; done) </dev/null >/dev/null 2>&1 &`);
  await Promise.all([a.up(), b.up()]);
  await until(() => files('done').length === 600, 300_000);
  // Its cache holds nothing, so every answer is the server's.
  const fresh = await cluster.host('c');
  const unreadable = await fresh.sh(
    `for file in ${tasks}/done/*; do sync "$file" && grep -q '<<result>>' "$file" || echo "$file"; done 2>/dev/null`,
  );
  expect(unreadable).toBe('');
});

test('with 2,000 tasks lying in inbox/, the other host still picks up and keeps its heartbeat', async () => {
  const { a, b, lines, tasks } = await twoHosts({ engineer: STARTS, person: { runner: 'none' } });
  await b.sh(`for n in $(seq 1000 2999); do echo text >${tasks}/inbox/2027-01-01-10$n-x__person__t.md; done`);
  const began = performance.now();
  expect(JSON.parse(await a.intray('ls', '--json'))).toHaveLength(2000);
  figures(`GlusterFS: reading 2,000 tasks takes ${((performance.now() - began) / 1000).toFixed(1)} s`);
  const listing = `const began = Date.now(); fs.readdirSync('${tasks}/inbox'); console.log(Date.now() - began);`;
  figures(`GlusterFS: listing them takes ${(await script(a, listing)).trim()} ms`);
  const daemon = await a.up();
  await b.intray('add', 'engineer', 'first');
  await until(() => lines('started').length > 0, 120_000);
  await sleep(20_000);
  judgePickUp('beside 2,000 tasks', await pickUpDelays(b, lines));
  expect(daemon.output()).not.toContain('taken for dead');
});

test('a file that another host writes slowly runs once, on the whole text', async () => {
  const role = 'echo . >>"$SCRATCH/started"; grep -c "^line"';
  const { a, b, lines, texts, tasks } = await twoHosts({ orchestrator: role }, { clocks: [0, -300] });
  await a.up();
  await b.sh(`for n in $(seq 60); do echo line $n; sleep 0.05; done >${tasks}/inbox/slow.md`);
  await until(() => texts('done').length === 1);
  expect([lines('started').length, reportOf(texts('done')[0])]).toEqual([1, '60']);
});

test('trees cross between hosts whose clocks are 10 minutes apart, and nobody is taken for dead', async () => {
  const pm = `if [ "$INTRAY_ROUND" = 1 ]; then for n in 1 2 3; do intray delegate engineer "part $n"; done
    else echo "round $INTRAY_ROUND saw $(grep -c '^>* *made by')"; fi`;
  const { a, b, files, texts, lines, touch, live } = await twoHosts(
    {
      pm: { script: pm, delegates_to: ['engineer'], concurrency: 2 },
      engineer: { script: 'echo "$INTRAY_TASK" >>"$SCRATCH/started"; echo "made by $HOST"', concurrency: 2 },
      slow: 'echo "$HOST" >>"$SCRATCH/slow"; until [ -e "$SCRATCH/go" ]; do sleep 0.2; done',
      remote: 'true',
    },
    { clocks: [300, -300] },
  );
  const daemons = [await a.up('pm', 'engineer', 'slow'), await b.up('pm', 'engineer', 'slow', 'remote')];
  const upAt = performance.now();
  await addMany(a, 'slow', 2);
  const ids = (await Promise.all([a, b].map((host) => addMany(host, 'pm', 6)))).flat().map(([id]) => id);
  await until(() => files('done').length === 48, 180_000);
  await sleep(40_000 - (performance.now() - upAt));
  expect(await a.intray('kick', 'remote', '--json')).toContain('woken');
  touch('go');
  await until(() => files('done').length === 50);

  expect(live()).toEqual([]);
  expect(lines('slow').sort()).toEqual(['a', 'b']);
  expect(lines('started')).toHaveLength(36);
  const parents = texts('done').filter((text) => frontmatterOf(text).assignee === 'pm');
  expect(parents.map((text) => frontmatterOf(text).id).sort()).toEqual(ids.sort());
  for (const text of parents) expect(text).toContain('round 2 saw 3');
  expect(files('done').filter((file) => /-\d\.md$/.test(file) && !/(task|part)-\d\.md$/.test(file))).toEqual([]);
  for (const daemon of daemons) expect(daemon.output()).not.toMatch(/taken for dead|recovered|interrupted/);
  expect(daemons[0].output()).toMatch(/clock of another machine .* behind this one's/);
});

test("a killed host's tasks are finished by the other, even if its clock was an hour ahead", async () => {
  const { a, b, lines, texts, live } = await twoHosts(
    { engineer: { script: STUCK_ON_A, concurrency: 3 } },
    { clocks: [3600, 0] },
  );
  await a.up();
  await addMany(a, 'engineer', 8);
  await until(() => lines('started').length === 3);
  await b.up();
  a.kill();
  const killedAt = performance.now();
  await until(() => lines('started').length === 11, 120_000);
  figures(`GlusterFS: a killed host's runs start again after ${Math.round((performance.now() - killedAt) / 1000)} s`);
  expect(performance.now() - killedAt).toBeGreaterThan(24_000);
  await until(() => live().length === 0);
  expect(texts('done').map(reportOf)).toEqual(Array(8).fill('by b'));
});

// After 42 s GlusterFS gives up on the server, and calls fail where before they hung.
test.each([
  ['hang', 0],
  ['hang and then fail', 55_000],
])('a host whose calls %s stops its runs before the other repeats them, and works again later', async (_, outage) => {
  const { cluster, a, b, lines, texts, touch, live } = await twoHosts({
    engineer: { script: STUCK_ON_A, concurrency: 2 },
    local: 'echo "by $HOST"',
  });
  const daemon = await a.up();
  await addMany(a, 'engineer', 2);
  await until(() => lines('started').length === 2);
  await b.up('engineer');
  await cluster.cutOff(a);
  const cutAt = Date.now();
  await until(() => lines('started').length > 2, 120_000);
  const repeatedAt = Date.now();
  await until(() => live().length === 0);
  const stoppedAt = fs.statSync(path.join(cluster.scratch, 'pulse')).mtimeMs;
  const seconds = (time: number) => ((time - cutAt) / 1000).toFixed(1);
  figures(
    `GlusterFS: cut off: its runs stop after ${seconds(stoppedAt)} s, and are repeated after ${seconds(repeatedAt)} s`,
  );
  expect(stoppedAt - cutAt).toBeGreaterThan(14_000);
  expect(stoppedAt - cutAt).toBeLessThan(23_000);
  expect(stoppedAt).toBeLessThan(repeatedAt - 3000);
  const results = texts('done');
  expect(results.map(reportOf)).toEqual(['by b', 'by b']);

  await sleep(cutAt + outage - Date.now());
  touch('mended');
  await cluster.reconnect(a);
  await addMany(b, 'local', 1);
  await until(() => texts('done').length === 3 || !isRunning(daemon), 120_000);
  expect(texts('done').slice(0, 2)).toEqual(results);
  expect(reportOf(texts('done')[2])).toBe('by a');
  await sleep(5000);
  expect(live()).toEqual([]);
  expect(lines('started')).toHaveLength(4);
});

test('a host that is cut off for 8 s loses nothing and repeats nothing', async () => {
  const script = 'echo . >>"$SCRATCH/started"; until [ -e "$SCRATCH/go" ]; do sleep 0.1; done; echo "by $HOST"';
  const { cluster, a, b, lines, texts, touch } = await twoHosts({ engineer: script });
  await a.up();
  await addMany(a, 'engineer', 1);
  await until(() => lines('started').length === 1);
  await b.up();
  await cluster.cutOff(a);
  touch('go');
  await sleep(8000);
  await cluster.reconnect(a);
  await until(() => texts('done').length === 1);
  expect([lines('started').length, reportOf(texts('done')[0])]).toEqual([1, 'by a']);
});

test('a line that another host adds just before a run ends is kept, though the cache does not show it', async () => {
  const script = `grep -q 'late line' && { echo whole; exit; }
    until grep -q 'status: doing' "$INTRAY_OFFICE/_shared/tasks/doing/$INTRAY_TASK"*; do sleep 0.1; done
    echo "$INTRAY_TASK" >>"$SCRATCH/started"; until [ -e "$SCRATCH/$INTRAY_TASK" ]; do sleep 0.01; done`;
  const { a, b, lines, texts, tasks } = await twoHosts({ engineer: script });
  await a.up();
  await addMany(a, 'engineer', 5);
  for (let count = 1; count <= 5; count++) {
    const id = await until(() => lines('started')[count - 1]);
    await b.sh(`echo 'late line' >>"$(ls ${tasks}/doing/${id}*)"; touch "$SCRATCH/${id}"`);
  }
  await until(() => texts('done').length === 5);
  for (const text of texts('done')) expect(text).toMatch(/## Report\n\nwhole\n[\s\S]*late line/);
});

test('a task that another host sends round again keeps its id and name, though the cache still shows it done', async () => {
  const { a, b, lines, files, live, tasks } = await twoHosts({ engineer: 'echo . >>"$SCRATCH/started"' });
  await a.up();
  await addMany(a, 'engineer', 1);
  const name = await until(() => files('done')[0]);
  for (let count = 2; count <= 8; count++) {
    await b.sh(`ls ${tasks}/done ${tasks}/inbox; mv ${tasks}/done/${name} ${tasks}/inbox/`);
    await until(() => lines('started').length === count && live().length === 0 && files('done').length > 0);
    expect(files('done')).toEqual([name]);
  }
});

test('cancel and kick reach a daemon on another host', async () => {
  const role = { script: 'echo . >>"$SCRATCH/started"; sleep 600', on_kick: 'echo "$HOST" >>"$SCRATCH/kicked"' };
  const { a, b, lines, texts } = await twoHosts({ engineer: role });
  await a.up();
  await b.intray('kick', 'engineer');
  await until(() => lines('kicked').length > 0);
  expect(lines('kicked')).toEqual(['a']);
  const id = await b.intray('add', 'engineer', 'long');
  await until(() => lines('started').length === 1);
  await b.intray('cancel', id);
  expect(frontmatterOf(await until(() => texts('done')[0])).outcome).toBe('cancelled');
});
