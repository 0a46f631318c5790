// Keeps a daemon's desk open, beating and labelled with its roles.
import type { Workplace } from '../engine/workplace.js';
import { type Desk, showsDeskRemoved } from '../queue/desk.js';
import { GIVE_UP_AFTER_MS, startHeartbeat } from '../queue/heartbeat.js';
import { SECOND } from '../sys/clock.js';
import { Watchdog } from '../sys/processes/watchdog.js';

/** A longer gap between pulses means that the machine slept or the process was stopped. */
const LONGEST_PULSE_MS = 5 * SECOND;

export class DeskKeeper {
  private desk: Desk | undefined;
  private restarting: Desk | undefined;
  private stopHeartbeat: (() => Promise<void>) | undefined;
  private watchdog: Watchdog | undefined;
  private roles: string[] = [];
  private shown = true;
  private isLabelOwed = false;
  private lastPulse = Date.now();

  constructor(
    private readonly workplace: Workplace,
    private readonly isShared: () => boolean,
    private readonly onLost: () => void,
  ) {}

  /** Call on every pulse. Opens a new desk if the last one was declared dead. */
  async renew(): Promise<void> {
    const slept = Date.now() - this.lastPulse > LONGEST_PULSE_MS;
    this.lastPulse = Date.now();
    if (this.desk && !this.desk.isOpen) this.lose(this.desk);
    if (this.desk) return slept || this.isLabelOwed ? this.label() : undefined;
    const desk = await this.workplace.queue.desk();
    if (this.desk) return;
    this.desk = desk;
    const lose = (): void => this.lose(desk);
    try {
      this.stopHeartbeat = await startHeartbeat(desk, lose, (sentAt) => this.extend(desk, sentAt));
    } catch (error) {
      lose();
      // It was declared dead before its first beat.
      if (showsDeskRemoved(error)) return this.renew();
      throw error;
    }
    this.label();
  }

  announce(roles: string[]): void {
    if (roles.join() === this.roles.join()) return;
    this.roles = roles;
    this.label();
  }

  announceRestart(): void {
    if (this.restarting === this.desk) return;
    this.desk?.announceRestart();
    this.restarting = this.desk;
  }

  /** A daemon that is about to end hides, so that a kick starts another. */
  show(shown: boolean): void {
    this.shown = shown;
    this.label();
  }

  async end(): Promise<void> {
    await this.stopHeartbeat?.();
    if (this.desk) this.desk.lapsesAt = Infinity;
    this.desk = undefined;
    this.dismissWatchdog();
  }

  /** Other machines cannot kill this one's runs, so in a shared office the runs live only from beat to beat. */
  private extend(desk: Desk, sentAt: number): void {
    if (this.desk !== desk || desk.hasLapsed) return;
    // Once it has a watchdog a desk keeps it, since dismissing one kills the runs.
    if (this.isShared()) this.watchdog ??= new Watchdog(desk.name);
    if (!this.watchdog) return;
    desk.lapsesAt = sentAt + GIVE_UP_AFTER_MS;
    this.watchdog.allow(desk.lapsesAt - performance.now());
  }

  private dismissWatchdog(): void {
    this.watchdog?.end();
    this.watchdog = undefined;
  }

  private label(): void {
    // If the write fails, the next pulse tries again.
    this.isLabelOwed = true;
    this.desk?.announce(this.shown ? this.roles : []);
    this.isLabelOwed = false;
  }

  private lose(desk: Desk): void {
    if (this.desk !== desk) return;
    this.desk = undefined;
    // It must not be used again even if it cannot be deleted just now.
    desk.lapsesAt = -Infinity;
    this.dismissWatchdog();
    this.onLost();
    void this.stopHeartbeat?.();
    try {
      desk.close();
    } catch {
      // The filesystem may be out of reach, which is how a heartbeat is lost. Others will clear the desk.
    }
  }
}
