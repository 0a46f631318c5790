// Keeps one link to Slack open for as long as the settings ask for it. Bolt loads only then.

import type { Daemon } from '../../daemon/daemon.js';
import type { Duty } from '../../daemon/scheduler.js';
import { noticesOf } from '../../engine/notices.js';
import type { Feature } from '../../ops/base/feature.js';
import { acquireLease, type Lease } from '../../queue/lease.js';
import { MINUTE, SECOND } from '../../sys/clock.js';
import { HealthReport } from './health.js';
import type { Link } from './link.js';
import { NOBODY_ALLOWED } from './problems.js';
import { readCredentials, type SlackSettings, slackSettingsOf } from './settings.js';

/** A machine that goes off while Slack cannot be reached is asked back after this long. */
const TRY_AGAIN_MS = 15 * MINUTE;

export type Lifetime = { drains: boolean; endsWhenIdle: boolean };

export function slackDuties(
  { workplace, log }: Daemon,
  features: readonly Feature[],
  { drains, endsWhenIdle }: Lifetime,
): Duty[] {
  const { office, layout, queue } = workplace;
  const health = new HealthReport(workplace, log);
  let current: { link: Link; lease: Lease; credentials: string } | undefined;
  let settings: SlackSettings | undefined;
  let stopped = false;

  async function hangUp(): Promise<void> {
    const ending = current;
    current = undefined;
    await ending?.link.close();
    ending?.lease.release();
  }

  async function keepLink(): Promise<void> {
    const found = slackSettingsOf(office);
    const credentials = found?.value && readCredentials();
    const wanted = credentials?.value && JSON.stringify(credentials.value);
    health.warn('settings', found?.problem ?? (found?.value?.allow.length === 0 ? NOBODY_ALLOWED : undefined));
    if (current && (current.credentials !== wanted || !current.lease.isHeld())) await hangUp();
    settings = found?.value;
    if (current && settings) current.link.configure(settings);
    if (current || !settings) return;
    health.warn('tokens', credentials?.problem);
    const lease = await acquireLease(queue, 'slack');
    if (!lease) return;
    try {
      health.restart(credentials?.problem);
      // Without tokens it keeps no lease, which another daemon may be able to use.
      if (!credentials?.value || !wanted) return;
      const { Link } = await import('./link.js');
      if (stopped) return;
      const link = new Link({
        workplace,
        features,
        log,
        health,
        lease,
        settings,
        drains,
        credentials: credentials.value,
      });
      current = { link, lease, credentials: wanted };
      await link.open();
    } catch (error) {
      await hangUp();
      throw error;
    } finally {
      if (!current) lease.release();
    }
  }

  /** A daemon runs every duty just before it ends by itself, so it leaves no message unread and no report unsent. */
  const settling: Duty = {
    name: 'slack settling',
    needsMachine: true,
    run: async () => ((await current?.link.settled()) === false ? Date.now() + TRY_AGAIN_MS : undefined),
  };

  return [
    {
      name: 'slack',
      every: SECOND,
      run: keepLink,
      async stop() {
        stopped = true;
        await current?.link.flush();
        await hangUp();
      },
    },
    {
      name: 'slack deliveries',
      watches: [layout.inbox, layout.doing, layout.waiting, layout.done, noticesOf(layout)],
      run: async () => current?.link.deliver(),
    },
    ...(drains || endsWhenIdle ? [settling] : []),
  ];
}
