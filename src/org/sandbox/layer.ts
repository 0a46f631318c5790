// Confines a run, if its role is to be. Where no sandbox can be made, the task waits, and is never run without one.

import type { RunLog } from '../../queue/run-logs.js';
import { runRequestOf } from '../../queue/run-requests.js';
import { mirrorsOf } from '../../run/checkouts/mirrors.js';
import { poolsOf } from '../../run/checkouts/pool.js';
import type { Layer } from '../../run/job.js';
import { repoOf, workdirOf } from '../../run/place.js';
import { sandboxHint } from '../../run/sandbox/hints.js';
import { filesOfRequest } from '../../run/sandbox/request-files.js';
import { namedBy, sandboxFor } from '../../run/sandbox/view.js';
import { withNote } from '../../runners/runner.js';
import { readable, writable } from '../../sys/sandbox/sandbox.js';
import { ensureSandbox } from './pause.js';

const OUTPUT_TAIL_LENGTH = 64 * 1024;

export const withSandbox: Layer = (next) => async (job, signal) => {
  const { workplace, role, task, log } = job;
  const { office, layout } = workplace;
  if (!office.isConfined(role)) return next(job, signal);
  if (!(await ensureSandbox(workplace))) return { end: 'stopped', isPlanned: true };

  const workdir = repoOf(office, task) ? undefined : workdirOf(office, role);
  const base = sandboxFor(office, [role], role.name);
  const own = [
    ...readable(...(await filesOfRequest(workplace, task)), role.directory),
    ...writable(workdir, job.actor.file),
  ];
  // What the role's own settings name comes last, and so counts.
  const sandbox = {
    ...base,
    mounts: [...base.mounts, ...own, ...writable(...namedBy(office, [role], 'writable'))],
  };

  let output = '';
  const write: RunLog['write'] = (text) => {
    output = (output + Buffer.from(text).toString()).slice(-OUTPUT_TAIL_LENGTH);
    log.write(text);
  };
  const ending = await next({ ...job, log: { ...log, write }, supervision: { ...job.supervision, sandbox } }, signal);
  const hasFailed = ending.end === 'failed' || runRequestOf(layout, job.take, 'verdict')?.end === 'failed';
  return hasFailed
    ? withNote(ending, sandboxHint(sandbox, role, output, [poolsOf(layout.root), mirrorsOf(layout.root)]))
    : ending;
};
