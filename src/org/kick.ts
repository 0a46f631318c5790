// Wakes a role now: through its live daemon, or by starting one that drains and exits.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { recover } from '../engine/recover.js';
import type { Workplace } from '../engine/workplace.js';
import type { Role } from '../office/role.js';
import { DeskMonitor, liveDaemons } from '../queue/desks.js';
import type { Layout } from '../queue/layout.js';
import { waitForLease } from '../queue/lease.js';
import { inheritedEnvironment, outsideAnyRun, roleEnvironment } from '../run/environment.js';
import { commandRunner } from '../runners/commands.js';
import { MINUTE } from '../sys/clock.js';
import { Refusal } from '../sys/errors.js';
import { intrayCommand } from '../sys/package.js';
import { randomToken } from '../sys/random.js';
import { writeVolatile } from '../sys/write.js';

/** `nudged`: the role has no runner, and its on_kick was run. */
export type Kicked = 'woken' | 'started' | 'nudged' | 'nobody';

export async function kick(workplace: Workplace, role: Role): Promise<Kicked> {
  await workplace.queue.desk();
  if (isServed(workplace, role.name)) {
    wake(workplace, role.name);
    return 'woken';
  }
  if (role.runner === 'none') {
    await runOnKick(workplace, role);
    return role.on_kick ? 'nudged' : 'nobody';
  }
  const [node, intray] = intrayCommand;
  const daemon = spawn(node, [intray, 'up', role.name, '--drain', '--kicked', '--office', workplace.layout.root], {
    cwd: workplace.layout.root,
    detached: true,
    stdio: 'ignore',
    env: outsideAnyRun(process.env),
  });
  await once(daemon, 'spawn');
  daemon.unref();
  return 'started';
}

/**
 * For a daemon that a kick started. Of several started at once only one may stay, or the role's concurrency
 * would not hold. False if another has the role, and has been woken.
 */
export async function answerKick(workplace: Workplace, role: string): Promise<boolean> {
  const monitor = new DeskMonitor(workplace.layout);
  const lease = await waitForLease(workplace.queue, `kick.${role}`, undefined, () => recover(workplace, monitor));
  const isFirst = !isServed(workplace, role);
  if (isFirst) (await workplace.queue.desk()).announce([role]);
  else wake(workplace, role);
  lease?.release();
  return isFirst;
}

export function isServed({ layout }: Workplace, role: string): boolean {
  return liveDaemons(layout).some(({ roles }) => roles.includes(role));
}

/** Daemons watch this file, as kick.sh knows. */
function wake({ layout }: Workplace, role: string): void {
  writeVolatile(path.join(layout.kicks, role), '');
}

/** Runs the role's on_kick, if it has one. */
export async function runOnKick(workplace: Workplace, role: Role): Promise<void> {
  if (!role.on_kick) return;
  const env = { ...inheritedEnvironment(), ...roleEnvironment(workplace, role) };
  const spec = {
    command: role.on_kick,
    prompt: '',
    cwd: workplace.layout.root,
    env,
    mark: randomToken(),
    emit: () => {},
  };
  const result = await commandRunner.run(spec, AbortSignal.timeout(MINUTE));
  if (result.end === 'succeeded') return;
  throw new Refusal(
    `The on_kick of ${role.name} failed. ${result.end === 'stopped' ? 'It took over a minute.' : result.cause}`,
  );
}

/** Tells kick.sh where Node and intray are, for when they are not on the PATH, as under cron. */
export function leaveLauncher(layout: Layout): void {
  writeVolatile(path.join(layout.run, 'launcher'), `${intrayCommand.join('\n')}\n`);
}
