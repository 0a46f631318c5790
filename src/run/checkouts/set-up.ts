// Makes a checkout usable: `copy`, `install`, the owner's post-checkout hook, and `setup`.

import fs from 'node:fs';
import path from 'node:path';
import { settingOf } from '../../git/repository.js';
import type { CommandFailure } from '../../runners/commands.js';
import { runCommands } from '../../runners/commands.js';
import { findProgram } from '../../sys/processes/find-program.js';
import { exists, stat } from '../../sys/read.js';
import { copyTree, makeDirectoryUnder, removeUnder } from '../../sys/scratch.js';
import { oneLine, shellQuote } from '../../sys/text.js';
import { removeIfEmpty } from '../../sys/write.js';
import { fingerprintOfDependencies, installInputs, whyInstall } from './install.js';
import { discardMade, making, sortLooseFiles } from './loose-files.js';
import { listOfFiles } from './set-aside.js';
import type { TakenCheckout } from './taken.js';

export type SetUpFailure = CommandFailure & { step: 'install' | 'setup' };

/** `isMidWork`: the run's own changes are in it, perhaps to the dependencies, and must not be installed over. */
export async function setUp(taken: TakenCheckout, isMidWork: boolean = false): Promise<SetUpFailure | undefined> {
  const { repo, slot, commands, signal } = taken;
  const needsInstall = repo.install.length > 0 && !(isMidWork && slot.state.installed);
  const uninstalled = needsInstall ? await install(taken) : undefined;
  if (uninstalled) return { ...uninstalled, step: 'install' };
  if (slot.state.setUpOn === slot.state.head && !isMidWork) return undefined;

  const steps = [...postCheckoutHook(taken), ...repo.setup];
  if (steps.length + repo.copy.length === 0) return undefined;
  const { value: failure, files } = await making(taken, () => {
    copyOwnersFiles(taken);
    return runCommands(steps, commands, signal);
  });
  if (failure) return { ...failure, step: 'setup' };
  if (isMidWork) return undefined;
  // A build may add to the dependencies, as Prisma's does.
  const { installed } = slot.state;
  const fingerprint =
    installed && repo.setup.length > 0 && (await fingerprintOfDependencies(taken, files.dependencies));
  slot.save({
    setUpOn: slot.state.head,
    ...(installed && fingerprint && { installed: { ...installed, fingerprint } }),
  });
  return undefined;
}

async function install(taken: TakenCheckout): Promise<CommandFailure | undefined> {
  const { repo, slot, checkout, commands, signal } = taken;
  const { dependencies, own } = await sortLooseFiles(taken);
  const [inputs, fingerprint] = await Promise.all([
    installInputs(taken),
    fingerprintOfDependencies(taken, dependencies),
  ]);
  const reason = whyInstall(taken, inputs, fingerprint);
  if (!reason) return undefined;
  taken.log(`Installing, since ${reason}`);
  slot.save({ installed: undefined, setUpOn: undefined });
  // Most installers would leave a package that has been dropped, or an edit to one.
  for (const folder of dependencies) {
    removeUnder(checkout.top, folder);
    const parent = path.join(checkout.top, path.dirname(folder));
    if (!`${taken.cwd}/`.startsWith(`${parent}/`)) removeIfEmpty(parent);
  }
  const run = (): Promise<CommandFailure | undefined> => {
    copyOwnersFiles(taken);
    return runCommands(repo.install, commands, signal);
  };
  const { value: failure, files } = await making(taken, run, own);
  if (failure) return failure;
  // A warm checkout would not have these, so a cold one must not either.
  const copied = repo.copy.map((file) => path.join(checkout.mirror.owner.prefix, file));
  const dropped = (await discardMade(taken)).filter((file) => !copied.includes(file));
  if (dropped.length > 0)
    taken.log(`! Undone, since only dependency folders and those in "keep:" outlast install: ${listOfFiles(dropped)}`);
  slot.save({ installed: { inputs, fingerprint: await fingerprintOfDependencies(taken, files.dependencies) } });
  return undefined;
}

function copyOwnersFiles({ repo, checkout, cwd, log }: TakenCheckout): void {
  for (const file of repo.copy.filter((name) => !exists(path.join(cwd, name)))) {
    const source = path.join(repo.path, file);
    if (!stat(source)) log(`! ${source} is in "copy:", but does not exist.`);
    else {
      makeDirectoryUnder(checkout.top, path.join(checkout.mirror.owner.prefix, path.dirname(file)));
      copyTree(fs.realpathSync(source), path.join(cwd, file));
    }
  }
}

/** git runs it after a clone, and some repositories count on that. */
function postCheckoutHook({ checkout, slot }: TakenCheckout): string[] {
  const { head = '' } = slot.state;
  const hook = path.resolve(
    checkout.top,
    settingOf(checkout.mirror.owner, 'core.hookspath') ?? '.git/hooks',
    'post-checkout',
  );
  if (!findProgram(hook, undefined)) return [];
  return [`cd ${shellQuote(checkout.top)} && ${shellQuote(hook)} ${'0'.repeat(head.length)} ${head} 1`];
}

export function describeSetUpFailure({ step, command, how }: SetUpFailure): string {
  return `The repository's ${step} failed: "${oneLine(command)}" ${how}.`;
}
