// Other processes' desks, and whether their owners live.
import path from 'node:path';
import { SECOND } from '../sys/clock.js';
import { revalidate } from '../sys/network/caches.js';
import { type Identity, livenessOf, parseIdentity } from '../sys/processes/table.js';
import { list, readText, stat } from '../sys/read.js';
import { type Home, parseHome, type Whereabouts, whereaboutsOf } from './desk.js';
import type { Layout } from './layout.js';

export const DEAD_AFTER_SILENCE_MS: number = 30 * SECOND;

export type LiveDaemon = { desk: string; pid: number | undefined; local: boolean; roles: string[]; awakeSince: number };

type Owner = Identity & { home: Home | undefined };

function identityAt(layout: Layout, desk: string): Owner | undefined {
  const text = readText(path.join(layout.desks, desk, 'identity'));
  const identity = parseIdentity(text);
  return identity && { ...identity, home: parseHome(text) };
}

/** Undefined if the desk does not say where it was opened. */
export function whereaboutsOfDesk(
  layout: Layout,
  desk: string,
  owner: Owner | undefined = identityAt(layout, desk),
): Whereabouts | undefined {
  return owner?.home && whereaboutsOf(path.join(layout.desks, desk), owner.home, owner.pid);
}

/** A process that works on another folder, since the office was copied or moved, is as good as dead to this one. */
function livenessAt(layout: Layout, desk: string, owner: Owner | undefined): 'alive' | 'dead' | 'unknown' {
  const liveness = livenessOf(owner);
  const isAway = liveness === 'alive' && (whereaboutsOfDesk(layout, desk, owner) ?? 'at home') !== 'at home';
  return isAway ? 'dead' : liveness;
}

/** When the desk's daemon stopped starting runs, in order to restart on new code. */
export function restartingSince(layout: Layout, desk: string): number | undefined {
  return stat(path.join(layout.desks, desk, 'restarting'))?.mtimeMs;
}

function lastBeatOf(layout: Layout, desk: string): number | undefined {
  const heartbeat = path.join(layout.desks, desk, 'heartbeat.lock');
  // NFS would otherwise repeat an old time for so long that a live desk would be taken for dead.
  revalidate(heartbeat);
  return stat(heartbeat)?.mtimeMs;
}

function isRecent(beat: number | undefined): boolean {
  return Math.abs(Date.now() - (beat ?? 0)) < DEAD_AFTER_SILENCE_MS;
}

/** Whether the desk has been beating for so long that its daemon has cleared the dead ones away. */
function hasWatchedLongEnough(layout: Layout, desk: string): boolean {
  const beat = lastBeatOf(layout, desk) ?? 0;
  const opened = stat(path.join(layout.desks, desk, 'identity'))?.mtimeMs ?? Infinity;
  const isDead = livenessAt(layout, desk, identityAt(layout, desk)) === 'dead';
  return !isDead && isRecent(beat) && Date.now() - opened > DEAD_AFTER_SILENCE_MS;
}

/** A first impression, for display and for deciding whether to start a daemon. Nothing is taken on its word. */
export function seemsAlive(layout: Layout, desk: string): boolean {
  const liveness = livenessAt(layout, desk, identityAt(layout, desk));
  if (liveness !== 'unknown') return liveness === 'alive';
  const beat = lastBeatOf(layout, desk);
  if (beat === undefined) return false;
  // Its clock may differ from ours. It lives all the same if a daemon that watches it has let it stand.
  return isRecent(beat) || list(layout.desks).some((other) => hasWatchedLongEnough(layout, other));
}

export function liveDaemons(layout: Layout): LiveDaemon[] {
  return list(layout.desks).flatMap((desk) => {
    const roles = readText(path.join(layout.desks, desk, 'roles'));
    if (!roles || !seemsAlive(layout, desk)) return [];
    const identity = identityAt(layout, desk);
    const awakeSince = stat(path.join(layout.desks, desk, 'roles'))?.mtimeMs ?? Date.now();
    const local = livenessOf(identity) === 'alive';
    return { desk, pid: identity?.pid, local, roles: roles.trim().split('\n'), awakeSince };
  });
}

/** Declares desks dead. It compares no clocks between hosts: it watches heartbeats on its own monotonic one. */
export class DeskMonitor {
  private readonly watched = new Map<string, { identity?: Owner; beat?: number; since: number; ahead?: number }>();

  constructor(
    private readonly layout: Layout,
    private readonly monotonic: () => number = () => performance.now(),
  ) {}

  deadDesks(own: string | undefined): string[] {
    const desks = list(this.layout.desks).filter((desk) => desk !== own && !desk.startsWith('.'));
    for (const desk of this.watched.keys()) if (!desks.includes(desk)) this.watched.delete(desk);
    return desks.filter((desk) => this.isDead(desk));
  }

  /** How far ahead of ours the clock of each desk on another machine is, to within a few seconds. */
  clockOffsets(): [desk: string, ms: number][] {
    return [...this.watched].flatMap(([desk, { ahead }]) => (ahead === undefined ? [] : [[desk, ahead]]));
  }

  private isDead(desk: string): boolean {
    const now = this.monotonic();
    const record = this.watched.get(desk) ?? { since: now };
    this.watched.set(desk, record);
    record.identity ??= identityAt(this.layout, desk);
    const liveness = livenessAt(this.layout, desk, record.identity);
    if (liveness !== 'unknown') return liveness === 'dead';
    const beat = lastBeatOf(this.layout, desk);
    if (beat !== record.beat) {
      // The look itself may have hung, so a silence counts from its end, and up to the start of a later one.
      const since = this.monotonic();
      const isFollowing = record.beat !== undefined && since - record.since < 10 * SECOND;
      Object.assign(record, { beat, since, ahead: beat && isFollowing ? beat - Date.now() : record.ahead });
    }
    return now - record.since >= DEAD_AFTER_SILENCE_MS;
  }
}
