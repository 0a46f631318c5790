// Runs `up` again on new code. Node 20 cannot replace its own process, so the first one stays to stand for the new:
// a shell or a service manager keeps the pid that it knows, and signals and the exit code pass through.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { SECOND } from '../sys/clock.js';

const PARENT_VARIABLE = 'INTRAY_RESTARTED_BY';
/** Asks the first process for another restart, so that upgrades do not pile processes up. */
const RESTART_CODE = 75;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Gives the function that restarts this command from `entry`. It resolves to the code to exit with. */
export function prepareRestart(entry: string): () => Promise<number> {
  const parent = Number(process.env[PARENT_VARIABLE]);
  Reflect.deleteProperty(process.env, PARENT_VARIABLE);
  if (!parent) return () => standIn(entry);
  // SIGKILL is the one signal that cannot be passed on.
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    process.kill(process.pid, 'SIGTERM');
  }, SECOND).unref();
  return async () => RESTART_CODE;
}

async function standIn(entry: string): Promise<number> {
  for (const received = new Set<NodeJS.Signals>(); received.size === 0; ) {
    const daemon = spawn(process.execPath, [...process.execArgv, entry, ...process.argv.slice(2)], {
      stdio: 'inherit',
      // Outside the terminal's group, or it would get each Ctrl-C twice.
      detached: true,
      env: { ...process.env, [PARENT_VARIABLE]: String(process.pid) },
    });
    for (const name of SIGNALS) {
      process.removeAllListeners(name).on(name, () => {
        received.add(name);
        daemon.kill(name);
      });
    }
    const [code, signal] = (await once(daemon, 'exit')) as [number, NodeJS.Signals | null];
    if (signal) return received.has(signal) ? 0 : 128 + constants.signals[signal];
    if (code !== RESTART_CODE) return code;
  }
  return 0;
}
