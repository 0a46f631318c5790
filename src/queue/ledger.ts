// What runs have spent. Each process appends to a file of its own, and readers sum what has been added since they last looked.

import { DAY } from '../sys/clock.js';
import { list, readRange, stat } from '../sys/read.js';
import { type Amounts, MEASURES } from '../task/budget.js';
import { appendToJournal, dayFolders, journalDays, journalFilesIn, parseRecord } from './journal.js';
import type { Queue } from './queue.js';

export type Spend = Amounts & {
  at: string;
  /** In the office's time zone. */
  day: string;
  request: string;
  role: string;
  take: string;
  /** On a run's first line. */
  title?: string;
  isRequest?: boolean;
  /** Money set aside for the run, whose CLI names its cost only at the end. */
  reserved?: number;
};

/** Runs that count against a budget. The rest go to a journal that only `usage` reads. */
export const METERED = 'spend';
export const UNMETERED = 'effort';

/** Many tasks are often looked at in one go. */
const FRESH_FOR_MS = 20;

export const requestScope = (request: string): string => `request@${request}`;
export const dailyScope = (role: string, day: string): string => `role@${role}@${day}`;

export function addTo(total: Amounts, more: Amounts): Amounts {
  for (const measure of MEASURES)
    if (typeof more[measure] === 'number') total[measure] = (total[measure] ?? 0) + more[measure];
  return total;
}

export class Ledger {
  private readonly totals = new Map<string, Amounts>();
  private readonly reservations = new Map<string, { scopes: string[]; usd: number }>();
  private readonly offsets = new Map<string, number>();
  private readonly closedDays = new Set<string>();
  private lastClosedDay = '';
  private looked = { at: -Infinity, from: '9999' };

  constructor(private readonly queue: Queue) {}

  /** Throws if spend that a budget counts cannot be written. The rest is only a log. */
  record(spend: Spend, metered: boolean): void {
    const { layout, openDesk } = this.queue;
    try {
      if (openDesk) appendToJournal(layout, openDesk, metered ? METERED : UNMETERED, spend);
    } catch (error) {
      if (metered) throw error;
    }
    if (metered) this.looked.at = -Infinity;
  }

  /** `since` is a time before which the scope cannot have spent anything. */
  totalOf(scope: string, since: number): Amounts {
    this.catchUp(utcDay(since - DAY));
    return this.totals.get(scope) ?? {};
  }

  /** A run that died has no more claim on what was set aside for it. */
  reservedFor(scope: string): number {
    const doing = list(this.queue.layout.doing);
    for (const take of this.reservations.keys()) {
      if (!doing.some((file) => file.endsWith(`.${take}.md`))) this.reservations.delete(take);
    }
    const reserved = [...this.reservations.values()].filter(({ scopes }) => scopes.includes(scope));
    return reserved.reduce((sum, { usd }) => sum + usd, 0);
  }

  private catchUp(from: string): void {
    if (from >= this.looked.from && performance.now() - this.looked.at < FRESH_FOR_MS) return;
    const { layout } = this.queue;
    const earliest = from < this.looked.from ? from : this.looked.from;
    const firstOpenDay = utcDay(Date.now() - DAY);
    // The clock has gone back, to a day that was taken to be over.
    if (this.lastClosedDay >= firstOpenDay) this.forget();
    for (const day of journalDays(layout, METERED).filter((name) => name >= earliest && !this.closedDays.has(name))) {
      const files = dayFolders(layout, METERED, day).flatMap(journalFilesIn);
      for (const file of files) this.readOn(file);
      if (day >= firstOpenDay) continue;
      if (day > this.lastClosedDay) this.lastClosedDay = day;
      this.closedDays.add(day);
      for (const file of files) this.offsets.delete(file);
    }
    this.looked = { at: performance.now(), from: earliest };
  }

  private forget(): void {
    for (const known of [this.totals, this.reservations, this.offsets, this.closedDays]) known.clear();
    this.lastClosedDay = '';
  }

  private readOn(file: string): void {
    const offset = this.offsets.get(file) ?? 0;
    const stats = stat(file);
    const size = stats?.isFile() ? stats.size : 0;
    if (size <= offset) return;
    const bytes = readRange(file, offset, size - offset);
    const whole = bytes.lastIndexOf('\n') + 1;
    this.offsets.set(file, offset + whole);
    const lines = bytes.toString('utf8', 0, whole).split('\n');
    for (const spend of lines.flatMap(parseRecord<Spend>)) {
      const scopes = [requestScope(spend.request), dailyScope(spend.role, spend.day)];
      for (const scope of scopes) this.totals.set(scope, addTo(this.totals.get(scope) ?? {}, spend));
      if (typeof spend.reserved === 'number' && spend.reserved > 0)
        this.reservations.set(spend.take, { scopes, usd: spend.reserved });
      else if (spend.reserved === 0) this.reservations.delete(spend.take);
    }
  }
}

function utcDay(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
