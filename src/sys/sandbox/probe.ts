// Whether this machine can make a sandbox, and what to do if it cannot.

import { SECOND, withTimeLimit } from '../clock.js';
import { NOT_ALLOWED, tolerating } from '../errors.js';
import { findProgram } from '../processes/find-program.js';
import { describeExit, supervise } from '../processes/supervise.js';
import { randomToken } from '../random.js';
import { readText, stat } from '../read.js';
import { oneLine } from '../text.js';
import { findBubblewrap } from './bubblewrap.js';
import type { Sandbox } from './sandbox.js';

export type Obstacle = { text: string; remedy: string };

const OR_OFF = 'Or put "sandbox: off" in _shared/COMPANY.md, and agents have all the power of your user.';

/** Undefined if it can, for the office in that folder. It makes one each time, or a run would be blamed for a sandbox that has just broken. */
export async function whyNoSandbox(office: string): Promise<Obstacle | undefined> {
  if (process.platform !== 'linux')
    return { text: 'A sandbox needs Linux.', remedy: `Run the office in a Linux VM. ${OR_OFF}` };
  if (!findBubblewrap()) return { text: 'bubblewrap is not installed.', remedy: `${installCommand()}. ${OR_OFF}` };
  // What root makes there becomes the owner's, and in a sandbox root has no power over others' files.
  if (process.geteuid?.() === 0 && (stat(office)?.uid ?? 0) !== 0)
    return {
      text: "Root cannot confine runs in another user's office.",
      remedy: 'Run intray as that user, without sudo.',
    };

  let complaint = '';
  const sandbox: Sandbox = { mounts: [{ path: '/tmp', access: 'fresh' }], home: '/tmp', store: '/tmp', env: {} };
  const onStderr = (chunk: Buffer): void => {
    complaint += chunk;
  };
  const call = {
    argv: ['true'],
    cwd: '/',
    env: { PATH: '/usr/bin:/bin' },
    input: '',
    mark: randomToken(),
    sandbox,
    onStdout() {},
    onStderr,
  };
  const { value: exit } = await withTimeLimit(20 * SECOND, undefined, (signal) => supervise(call, signal));
  if (exit.code !== 0)
    return {
      text: `bubblewrap does not work here (${oneLine(complaint) || describeExit(exit)}).`,
      remedy: `${remedyFor(complaint)} ${OR_OFF}`,
    };
  return undefined;
}

const INSTALLERS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
};

function installCommand(): string {
  const [, command] =
    Object.entries(INSTALLERS).find(([program]) => findProgram(program, `${process.env.PATH}:/usr/bin:/sbin`)) ?? [];
  return command ? `Install it: sudo ${command} bubblewrap` : 'Install the package bubblewrap';
}

/** `read` gives the text of one of the machine's files, if it has it. */
export function remedyFor(complaint: string, read: (file: string) => string | undefined = textOf): string {
  if (complaint.includes('-signal')) return 'Install GNU coreutils 8.31 or later.';
  if (['/.dockerenv', '/run/.containerenv'].some((file) => read(file) !== undefined)) {
    const options = ['seccomp', 'apparmor', 'systempaths'].map((name) => `--security-opt ${name}=unconfined`);
    return `Start the container with: ${options.join(' ')}.`;
  }
  if (read('/proc/sys/kernel/apparmor_restrict_unprivileged_userns') === '1') {
    const profile = 'bwrap-userns-restrict';
    const steps = [
      'apt-get install apparmor-profiles',
      `cp /usr/share/apparmor/extra-profiles/${profile} /etc/apparmor.d/`,
      `apparmor_parser -r /etc/apparmor.d/${profile}`,
    ];
    return `Let AppArmor allow it: ${steps.map((step) => `sudo ${step}`).join(' && ')}.`;
  }
  if (read('/proc/sys/kernel/unprivileged_userns_clone') === '0')
    return 'Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1.';
  if (read('/proc/sys/user/max_user_namespaces') === '0')
    return 'Allow user namespaces: sudo sysctl user.max_user_namespaces=15000.';
  return 'Allow this user to make user namespaces.';
}

function textOf(file: string): string | undefined {
  return tolerating(NOT_ALLOWED, () => readText(file))?.trim();
}
