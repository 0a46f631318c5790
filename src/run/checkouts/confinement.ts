// The code in a checkout is confined as the roles that wrote it are, whoever installs or checks it.

import fs from 'node:fs';
import path from 'node:path';
import { ownersFilesIn } from '../../git/owner-settings.js';
import type { Office } from '../../office/office.js';
import { everydayEnvironment } from '../../runners/table.js';
import { Refusal } from '../../sys/errors.js';
import { list } from '../../sys/read.js';
import { whyNoSandbox } from '../../sys/sandbox/probe.js';
import type { Mount, Sandbox } from '../../sys/sandbox/sandbox.js';
import { readable, withMounts, writable } from '../../sys/sandbox/sandbox.js';
import type { Environment } from '../../sys/secrets/variables.js';
import { sandboxFor } from '../sandbox/view.js';
import type { CheckoutUser, TakenCheckout } from './taken.js';

/** The store of checks that are no run's own. What a run puts in its caches cannot reach those. */
const CHECKS = '_checks';

/** What a sandbox must show for work in the checkout. Its siblings are those that are linked beside it just now. */
export function mountsOf({ slot, checkout }: Pick<TakenCheckout, 'slot' | 'checkout'>, home: string): Mount[] {
  const { top, mirror } = checkout;
  const beside = list(slot.directory).map((name) => path.join(slot.directory, name));
  const siblings = beside.filter((file) => fs.lstatSync(file).isSymbolicLink());
  return [
    ...ownersFilesIn(mirror.owner, home),
    ...readable(...siblings, slot.directory, mirror.directory),
    ...writable(top),
  ];
}

/** Call it again once its siblings have changed. */
export function confineCheckout(taken: TakenCheckout): void {
  const sandbox = taken.sandbox && withMounts(taken.sandbox, mountsOf(taken, taken.sandbox.home));
  taken.commands.sandbox = sandbox;
  taken.checkout.sandbox = sandbox;
}

/**
 * For code that `authors` wrote, and the environment that it gets in place of `env`. Undefined if none of them is confined.
 * It is refused where no sandbox can be made.
 */
export async function confinementOf(
  office: Office,
  authors: string[],
  env: Environment,
): Promise<{ sandbox: Sandbox; env: Environment } | undefined> {
  const roles = authors.map((name) => office.findRole(name));
  // A role that has been deleted may have been an agent's.
  if (!roles.some((role) => (role ? office.isConfined(role) : office.company.sandbox))) return undefined;
  const obstacle = await whyNoSandbox(office.root);
  if (obstacle) throw new Refusal(`Its code may run only in a sandbox. ${obstacle.text} ${obstacle.remedy}`);
  const known = roles.filter((role) => role !== undefined);
  const ofTheJob = Object.keys(env).filter((name) => name.startsWith('INTRAY_'));
  return {
    sandbox: sandboxFor(office, known, CHECKS),
    env: everydayEnvironment([...known.flatMap((role) => role.env), ...ofTheJob], env),
  };
}

export async function confinedLike(user: CheckoutUser, authors: string[]): Promise<CheckoutUser> {
  const confinement = user.sandbox ? undefined : await confinementOf(user.workplace.office, authors, user.env);
  return confinement ? { ...user, ...confinement, verifyEnv: confinement.env } : user;
}

/** For a checkout that is about to take in the code of `authors`, who may have joined the change since it was taken. */
export async function confineLike(taken: TakenCheckout, authors: string[]): Promise<void> {
  const { workplace, commands, slot } = taken;
  const confinement = taken.sandbox ? undefined : await confinementOf(workplace.office, authors, commands.env);
  if (!confinement) return;
  slot.save({ wasConfined: true });
  commands.env = confinement.env;
  Object.assign(taken, { sandbox: confinement.sandbox, verifyEnv: confinement.env });
  confineCheckout(taken);
}

/** For one who has no sandbox, and must tidy or carry on what a confined run left. The owner may have no sandbox any more. */
export async function sandboxForLeftovers(office: Office): Promise<Sandbox | undefined> {
  return (await whyNoSandbox(office.root)) ? undefined : sandboxFor(office, [], CHECKS);
}
