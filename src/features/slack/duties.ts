// Keeps one connection to Slack open for as long as the settings ask for it. Bolt loads only then.

import type { Daemon } from '../../daemon/daemon.js';
import type { Duty } from '../../daemon/scheduler.js';
import { noticesOf } from '../../engine/notices.js';
import type { Feature } from '../../ops/base/feature.js';
import { changesOf } from '../../queue/changes.js';
import { acquireLease, type Lease } from '../../queue/lease.js';
import { MINUTE, SECOND } from '../../sys/clock.js';
import type { Connection } from './connection.js';
import { HealthReport } from './health.js';
import { NOBODY_ALLOWED } from './problems.js';
import { readCredentials, type SlackSettings, slackSettingsOf } from './settings.js';

/** A machine that goes off while Slack cannot be reached is asked back after this long. */
const TRY_AGAIN_MS = 15 * MINUTE;

type Lifetime = { drains: boolean; endsWhenIdle: boolean };

export function slackDuties(
  { workplace, log }: Daemon,
  features: readonly Feature[],
  { drains, endsWhenIdle }: Lifetime,
): Duty[] {
  const { office, layout, queue } = workplace;
  const health = new HealthReport(workplace, log);
  let current: { connection: Connection; lease: Lease; credentials: string } | undefined;
  let settings: SlackSettings | undefined;
  let stopped = false;

  async function disconnect(): Promise<void> {
    const ending = current;
    current = undefined;
    await ending?.connection.close();
    ending?.lease.release();
  }

  async function keepConnected(): Promise<void> {
    const found = slackSettingsOf(office);
    const { value: credentials, problem } = found?.value ? readCredentials() : {};
    const wanted = JSON.stringify(credentials);
    health.warn('settings', found?.problem ?? (found?.value?.allow.length === 0 ? NOBODY_ALLOWED : undefined));
    if (current && (current.credentials !== wanted || !current.lease.isHeld())) await disconnect();
    settings = found?.value;
    if (current && settings) current.connection.configure(settings);
    if (current || !settings) return;
    health.warn('tokens', problem);
    const lease = await acquireLease(queue, 'slack');
    if (!lease) return;
    try {
      health.restart(problem);
      // Without tokens it keeps no lease, which another daemon may be able to use.
      if (!credentials) return;
      const { Connection } = await import('./connection.js');
      if (stopped) return;
      const options = { workplace, features, log, health, lease, settings, drains, credentials };
      current = { connection: new Connection(options), lease, credentials: wanted };
      await current.connection.open();
    } catch (error) {
      await disconnect();
      throw error;
    } finally {
      if (!current) lease.release();
    }
  }

  /** A daemon runs every duty just before it ends by itself, so it leaves no message unread and no report unsent. */
  const settling: Duty = {
    name: 'slack settling',
    needsMachine: true,
    run: async () => ((await current?.connection.settled()) === false ? Date.now() + TRY_AGAIN_MS : undefined),
  };

  return [
    {
      name: 'slack',
      every: SECOND,
      run: keepConnected,
      async stop() {
        stopped = true;
        await current?.connection.flush();
        await disconnect();
      },
    },
    {
      name: 'slack deliveries',
      watches: [layout.inbox, layout.doing, layout.waiting, layout.done, noticesOf(layout), changesOf(layout)],
      run: async () => current?.connection.deliver(),
    },
    ...(drains || endsWhenIdle ? [settling] : []),
  ];
}
