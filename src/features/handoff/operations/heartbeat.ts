import type { Workplace } from '../../../engine/workplace.js';
import { startHeartbeat } from '../../../queue/heartbeat.js';

/** A preflight takes long, and other machines take a silent desk for dead. A daemon's desk is beating already. */
export async function withHeartbeat<T>(workplace: Workplace, action: () => Promise<T>): Promise<T> {
  const stop = await startHeartbeat(await workplace.queue.desk(), () => {}).catch(() => undefined);
  return action().finally(stop);
}
