// An office of 12 roles with nothing to do, beside a Paperclip of 12 agents.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bench } from '../case.js';
import { type Footprint, footprintOf } from '../harness/footprint.js';
import { startPaperclip } from '../peers/paperclip.js';

const ROLES = 12;

type Idling = Footprint & { early: number; percent: number };

export default async function idle(bench: Bench): Promise<void> {
  const ours = await bench.part('intray', async () => {
    const workers = Array.from({ length: ROLES - 1 }, (_, index) => `worker-${index + 1}`);
    const office = bench.office({
      orchestrator: { command: 'true', delegates_to: workers },
      ...Object.fromEntries(workers.map((name) => [name, 'true'])),
    });
    const idling = await watch(bench, (await office.up()).pid);
    const { roles } = await (await office.open()).status();
    assert.equal(roles.filter(({ liveness }) => liveness === 'up').length, ROLES);
    return idling;
  });
  const node = bench.start([process.execPath, '-e', 'console.log("up"); process.stdin.resume()']);
  await node.prints(/up/);

  const work = `idle office of ${ROLES} roles`;
  const bare = { name: 'floor, idle Node', value: footprintOf(node.pid).rssMiB };
  bench.record({
    work: `${work}: memory`,
    unit: 'MiB',
    intray: ours?.rssMiB,
    beside: bare,
    target: { under: 70 },
  });
  if (bench.targetsOnly) return;

  const theirs = await bench.part('Paperclip', async () => {
    const { company, restart } = await startPaperclip(bench, ROLES, 'true');
    const server = await restart();
    const idling = await watch(bench, server.pid);
    assert.equal((await server.api<unknown[]>('GET', `/companies/${company}/agents`)).length, ROLES);
    return idling;
  });
  bench.record({
    work: `${work}: memory`,
    unit: 'MiB',
    intray: ours?.rssMiB,
    beside: { name: 'Paperclip (PSS)', value: theirs?.pssMiB },
  });
  bench.record({
    work: `${work}: share of a core, just after its start`,
    unit: '%',
    intray: ours?.early,
    beside: { name: 'Paperclip', value: theirs?.early },
  });
  bench.record({
    work: `${work}: share of a core, after that`,
    unit: '%',
    intray: ours?.percent,
    beside: { name: 'Paperclip', value: theirs?.percent },
    target: { under: 0.1 },
  });
}

/** Two windows, since V8 spends the first on giving back the memory that the start took. */
async function watch(bench: Bench, pid: number): Promise<Idling> {
  await sleep(bench.size(15_000, 2000));
  // It holds two ticks, and 0.1% of it is six of the kernel's units.
  const windowMs = bench.size(60_000, 5000);
  const first = footprintOf(pid);
  await sleep(windowMs);
  const second = footprintOf(pid);
  await sleep(windowMs);
  const last = footprintOf(pid);
  const share = (from: Footprint, to: Footprint): number => ((to.cpuMs - from.cpuMs) / windowMs) * 100;
  return { ...last, early: share(first, second), percent: share(second, last) };
}
