import path from 'node:path';
import * as v from 'valibot';
import { resolveFrom } from '../../../office/paths.js';
import { described, operation, people, toggle, words } from '../../../ops/base/operation.js';
import { UsageError } from '../../../sys/errors.js';
import { packageRoot } from '../../../sys/package.js';
import { secretsFile } from '../../../sys/secrets/variables.js';
import { parseDuration } from '../../../sys/units.js';
import { writeDurably } from '../../../sys/write.js';
import { launchd, systemd } from './managers.js';
import { networkVariablesCarried, plansFor, variablesLeftBehind } from './plan.js';

/** `path` is set on a file that was written, and `steps` are then the commands that start it. */
export type Service = { files: { name: string; text: string; path?: string }[]; steps: string[] };

const managers = { systemd, launchd };

export const service = operation({
  name: 'service',
  summary: 'Make the systemd units or launchd plists that keep the office up. It starts nothing',
  input: v.strictObject({
    install: toggle("write them to the folder of your own user's services, instead of printing them"),
    dir: v.optional(words('write them to this folder')),
    per_role: toggle('one for each resident role, instead of one for the office'),
    system: toggle("a service of the system that runs as you, instead of one of your user's"),
    manager: v.optional(described(v.picklist(['systemd', 'launchd']), "by default, this machine's")),
    exit_when_idle: v.optional(words('passed on to "intray up": a length of time such as 15m')),
  }),
  allowed: people,
  async run({ workplace: { office }, say }, input): Promise<Service> {
    const { install, dir, system, per_role, exit_when_idle } = input;
    if (exit_when_idle !== undefined && !parseDuration(exit_when_idle))
      throw new UsageError('--exit-when-idle must be a length of time with its unit, such as 15m.');
    if (exit_when_idle && per_role)
      throw new UsageError(
        '--exit-when-idle is for the whole office: one idle role is no reason to stop. Leave out --per-role.',
      );
    if (system && install && !dir)
      throw new UsageError(
        'Only root may install a service of the system. Use --dir DIR, and run the commands that it prints.',
      );
    const manager = managers[input.manager ?? (process.platform === 'darwin' ? 'launchd' : 'systemd')];
    const folder = dir ? resolveFrom(process.cwd(), dir) : install ? manager.home() : undefined;
    const files = plansFor(office, input).map((plan) => {
      const name = manager.fileName(plan);
      return { name, text: manager.render(plan), path: folder && path.join(folder, name) };
    });
    for (const file of files) if (file.path) await writeDurably(file.path, file.text, 0o644);

    const carried = Object.keys(networkVariablesCarried()).join(', ');
    if (carried) say(`The service keeps this shell's ${carried}.`);
    const leftBehind = variablesLeftBehind(office);
    const lacking = leftBehind.filter((name) => name !== 'SSH_AUTH_SOCK').join(', ');
    if (lacking) say(`A service will not have ${lacking}. Put each in ${secretsFile()} as KEY=value, with mode 600.`);
    if (leftBehind.includes('SSH_AUTH_SOCK'))
      say(
        `A service will not have SSH_AUTH_SOCK, so git over ssh needs a key with no passphrase. If your ssh agent outlives your login, put SSH_AUTH_SOCK in ${secretsFile()}.`,
      );
    if (packageRoot.includes('/_npx/'))
      say('This intray lies in the cache of npx, which may be emptied. Run "npm install -g intray", then this again.');
    if (!folder)
      say(
        `Nothing was written. To write ${files.length > 1 ? 'them' : 'it'}, add ${system ? '--dir DIR' : '--install'}.`,
      );
    const written = files.flatMap((file) => file.path ?? []);
    return { files, steps: folder ? manager.steps(written, system) : [] };
  },
  cli: {
    examples: ['intray service', 'intray service --install', 'intray service --per-role --system --dir units'],
    print({ files, steps }, page) {
      for (const { name, text, path } of files) {
        if (path) page.line(`Wrote ${path}`);
        else page.line(files.length > 1 ? `==> ${name} <==\n${text}` : text.trimEnd());
      }
      if (steps.length > 0) page.line().line('To start it, now and at every boot:', 'bold');
      for (const step of steps) page.line(`  ${step}`);
    },
  },
});
