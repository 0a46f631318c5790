// While no sandbox can be made, the roles that need one are paused, and the owner is told once.

import { notify } from '../../engine/notices.js';
import { SANDBOX_SCOPE } from '../../engine/pauses.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Layout } from '../../queue/layout.js';
import { withLease } from '../../queue/lease.js';
import type { Pause } from '../../queue/pauses.js';
import { allPauses, liftPause, setPause } from '../../queue/pauses.js';
import type { Stored } from '../../queue/records.js';
import { whyNoSandbox } from '../../sys/sandbox/probe.js';
import { aboutPause } from '../patrol/roles.js';

/** False if there can be none. It lifts the pause once there can. */
export async function ensureSandbox(workplace: Workplace): Promise<boolean> {
  const { layout, queue } = workplace;
  const obstacle = await whyNoSandbox(layout.root);
  const standing = sandboxPauseOf(layout);
  if (!obstacle) {
    if (standing) await liftPause(layout, standing);
    return true;
  }
  await withLease(queue, `pause.${SANDBOX_SCOPE}`, async () => {
    const since = sandboxPauseOf(layout)?.since ?? Date.now();
    const pause = {
      scope: SANDBOX_SCOPE,
      cause: 'sandbox',
      since,
      reason: `No sandbox can be made: ${obstacle.text}`,
      remedy: obstacle.remedy,
    };
    await setPause(queue, pause);
    await notify(workplace, aboutPause(pause));
  });
  return false;
}

export function sandboxPauseOf(layout: Layout): Stored<Pause> | undefined {
  return allPauses(layout).find(({ scope }) => scope === SANDBOX_SCOPE);
}

/** For the daemon's tick. The pause ends once the machine is put right, or no role needs a sandbox any more. */
export async function reviewSandboxPause(workplace: Workplace): Promise<void> {
  const { layout, office } = workplace;
  const standing = sandboxPauseOf(layout);
  if (standing && (!office.roles().some((role) => office.isConfined(role)) || !(await whyNoSandbox(layout.root))))
    await liftPause(layout, standing);
}
