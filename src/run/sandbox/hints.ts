// Tells from a failed run's output whether its sandbox was the likely cause, and which setting would allow it.

import fs from 'node:fs';
import path from 'node:path';
import type { Role } from '../../office/role.js';
import { follow, isEmptied, mountOver, resolveMounts } from '../../sys/sandbox/resolve.js';
import type { Sandbox } from '../../sys/sandbox/sandbox.js';
import { isWithin } from '../../sys/sandbox/sandbox.js';

const PATH_IN_TEXT = /(?<![\w.:/])(~?\/[^\s'"`‘’“”:,;()<>]+)/g;
const MOST_HINTS = 3;

const SIGNS: [sign: RegExp, hint: string][] = [
  [
    /Permission denied \(publickey|Host key verification failed/,
    'has no ssh key. "env: [SSH_AUTH_SOCK]" passes your ssh agent',
  ],
  [/gh auth login|could not read Username/, 'has no login of a forge. Only "sandbox: off" gives it one'],
  [/npm (error|ERR!) code (E401|ENEEDAUTH)/, 'does not see your registry\'s login. "readable: [~/.npmrc]" shows it'],
  [
    /connect to the Docker daemon|docker\.sock/,
    'cannot reach Docker, which would open the whole machine. Only "sandbox: off" lets it',
  ],
  [
    /sudo: .*(no new privileges|must be owned by uid 0|effective uid is not 0)/,
    'cannot use sudo. Install what it needs yourself, or use "sandbox: off"',
  ],
];

/** `own` are folders that the run was given for itself. Undefined if nothing in `output` points to the sandbox. */
export function sandboxHint(sandbox: Sandbox, role: Role, output: string, own: string[]): string | undefined {
  const { mounts } = resolveMounts(sandbox);
  const hints = new Set(SIGNS.filter(([sign]) => sign.test(output)).map(([, hint]) => hint));
  for (const line of output.split('\n')) {
    const isRefused = /Read-only file system|EROFS/i.test(line);
    if (!isRefused && !/No such file|ENOENT|not found|does not exist|cannot find|can't cd/i.test(line)) continue;
    for (const [typed = ''] of line.matchAll(PATH_IN_TEXT)) {
      const file = follow(typed.replace(/^~/, sandbox.home).replace(/\.$/, '')).real;
      const [over, isThere] = [mountOver(mounts, file), fs.existsSync(file)];
      if (
        over?.access === 'write' ||
        (over?.path === file && over.access === 'fresh') ||
        own.some((folder) => isWithin(folder, file))
      )
        continue;
      const shown = (isThere ? file : path.dirname(file)).replace(`${sandbox.home}/`, '~/');
      if (isRefused && over?.access !== 'fresh' && !/^\/(usr\/)?bin\//.test(file))
        hints.add(`cannot write there. "writable: [${shown}]" allows it`);
      else if (isThere && isEmptied(over)) hints.add(`does not see ${shown}. "readable: [${shown}]" shows it`);
    }
  }
  const lines = [...hints].slice(0, MOST_HINTS).map((hint) => `- The run ${hint}.`);
  return lines.length > 0
    ? `Its sandbox may be the cause. These settings go in roles/${role.name}/AGENTS.md:\n\n${lines.join('\n')}`
    : undefined;
}
