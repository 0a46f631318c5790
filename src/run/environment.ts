import path from 'node:path';
import type { Workplace } from '../engine/workplace.js';
import type { Role } from '../office/role.js';
import { binDirectory } from '../sys/package.js';
import { MARK_VARIABLE } from '../sys/processes/marks.js';
import { Secrets } from '../sys/secrets/mask.js';
import { type Environment, OFFICE_TOKENS } from '../sys/secrets/variables.js';
import { attemptsOf } from '../task/task.js';
import { CONFINED_VARIABLE, TOKEN_VARIABLE, URL_VARIABLE } from './endpoint.js';
import type { Job } from './job.js';

const OF_A_RUN = new RegExp(
  `^(INTRAY_(ROLE|TASK|TASK_FILE|ATTEMPT|ROUND|PORT)|${[MARK_VARIABLE, URL_VARIABLE, TOKEN_VARIABLE].join('|')})$`,
);

const without = (env: Environment, names: RegExp): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));

/** For a process that must not pass for the run that started it, nor end with it. */
export function outsideAnyRun(env: Environment): Environment {
  return without(env, OF_A_RUN);
}

/** What a command inherits: the daemon's environment, less the tokens of Slack and the board. */
export function inheritedEnvironment(): Environment {
  return without(outsideAnyRun(process.env), OFFICE_TOKENS);
}

export function roleEnvironment({ layout }: Workplace, role: Role): Environment {
  // `intray` is a script that needs some `node` on the PATH; the user's own comes first.
  const own = process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin';
  const PATH = [binDirectory, own, path.dirname(process.execPath)].join(':');
  return { PATH, INTRAY_OFFICE: layout.root, INTRAY_ROLE: role.name };
}

export function runEnvironment({ workplace, role, task, actor, port, supervision }: Job): Environment {
  return {
    ...roleEnvironment(workplace, role),
    INTRAY_TASK: task.id,
    INTRAY_TASK_FILE: actor.file,
    INTRAY_ATTEMPT: String(attemptsOf(task) + 1),
    INTRAY_ROUND: String((task.header.rounds ?? 0) + 1),
    ...(port !== undefined && { INTRAY_PORT: String(port) }),
    ...(supervision.sandbox && { [CONFINED_VARIABLE]: workplace.layout.root }),
  };
}

/** What must not show in the output of the role's runs. */
export function secretsOf(role: Role | undefined): Secrets {
  return new Secrets(process.env, [role?.api_key_env, role?.fallback?.api_key_env]);
}
