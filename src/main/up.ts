// Wires a daemon to its roles' runners and to the duties.

import type { Logger } from 'pino';
import { roleRunner } from '../changes/joining/perform.js';
import { changeDuties } from '../daemon/change-duties.js';
import { Daemon, type DutyMaker } from '../daemon/daemon.js';
import { organisationDuties, queueDuties } from '../daemon/duties.js';
import { layered } from '../daemon/layers.js';
import { type Installation, sparingAttempts } from '../daemon/upgrade.js';
import { withEndpoint } from '../endpoint/layer.js';
import type { Workplace } from '../engine/workplace.js';
import type { Role } from '../office/role.js';
import { promptNotesOf, type Values } from '../ops/base/feature.js';
import { isServed, kick, leaveLauncher } from '../org/kick.js';
import { messageOf, UsageError } from '../sys/errors.js';
import { ORCHESTRATOR } from '../task/task.js';
import { features, operations } from './manifests.js';

type UpOptions = {
  /** All roles if empty. */
  roles: string[];
  log: Logger;
  /** Given if the daemon is to stand by for a restart when the package changes. */
  installation?: Installation;
  /** The options that were typed, for the features. */
  values: Values;
};

export async function createDaemon(
  workplace: Workplace,
  { roles, log, installation, values }: UpOptions,
): Promise<Daemon> {
  const { office, layout, queue } = workplace;
  const named = roles.map((name) => office.role(name));
  const leads = named.length === 0 || named.some(({ name }) => name === ORCHESTRATOR);
  const idle = named.find(({ name, runner }) => runner === 'none' && name !== ORCHESTRATOR);
  if (idle)
    throw new UsageError(
      `${idle.name} has no runner. Set one in ${idle.directory}/AGENTS.md, or use: intray claim ${idle.name}`,
    );
  const broken = office.settingsFiles().filter((file) => file.read().value === undefined);
  const [fatal] = broken.filter(
    (file) => file === office.companyFile || office.roles().every(({ runner }) => runner === 'none'),
  );
  if (fatal) throw new UsageError(`${fatal.path}: ${fatal.read().problem}`);
  for (const file of office.settingsFiles().filter((other) => other.read().problem))
    log.warn(`${file.path}: ${file.read().problem}`);

  // The leader does the work of roles that are not resident in its own process, where an idle role costs nothing.
  const serves = ({ name, runner, resident }: Role): boolean =>
    runner !== 'none' && (named.length === 0 || named.some((role) => role.name === name) || (leads && !resident));
  for (const feature of features) await feature.beforeUp?.(workplace);
  await queue.desk();
  leaveLauncher(layout);
  office.isInDaemon = true;
  const perform = layered(withEndpoint({ features, operations })(roleRunner(promptNotesOf(features))));
  return new Daemon({
    workplace,
    serves,
    leads,
    perform: installation ? sparingAttempts(installation, perform) : perform,
    startsProcesses: true,
    mustRestart: () => installation?.hasChanged() ?? false,
    duties: dutiesFor(values),
    log,
  });
}

/** What a daemon does besides running tasks, in this order. `up` has the options typed there. */
export function dutiesFor(up?: Values): DutyMaker[] {
  const ofFeatures = features.map(
    (feature): DutyMaker =>
      async (daemon) =>
        feature.duties?.(daemon, { up, features }) ?? [],
  );
  return [queueDuties, organisationDuties, changeDuties, ...ofFeatures];
}

/**
 * In an office that runs on kicks alone, work that this daemon routes, delegates or wakes needs a kick too.
 * The function that it gives waits for the kicks under way.
 */
export function passKicksOn(daemon: Daemon): () => Promise<unknown> {
  const { workplace, log } = daemon;
  const underWay = new Map<string, Promise<unknown>>();
  workplace.listeners.add(({ state, role: name = '' }) => {
    const role = state === 'inbox' && !underWay.has(name) ? workplace.office.findRole(name) : undefined;
    if (!role || daemon.served(name) || isServed(workplace, name)) return;
    const kicked = kick(workplace, role)
      .catch((error: unknown) => log.error(messageOf(error)))
      .finally(() => underWay.delete(name));
    underWay.set(name, kicked);
  });
  return () => Promise.all(underWay.values());
}
