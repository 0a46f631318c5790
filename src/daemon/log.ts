// The daemon's own log: JSON lines in .run/logs/daemon/, and whatever the caller makes of them.
import path from 'node:path';
import { type Logger, pino } from 'pino';
import type { OfficeEvent } from '../engine/events.js';
import type { Layout } from '../queue/layout.js';
import { MINUTE } from '../sys/clock.js';
import { messageOf, Refusal } from '../sys/errors.js';
import { append } from '../sys/write.js';

export type LogLine = Partial<OfficeEvent> & { level: string; time: number; msg: string };

export const isEventLine = (json: string): boolean => json.includes('"at":"');

/** Events are in the event log already, so the file keeps only what the daemon says itself. */
export function openLog(layout: Layout, show?: (line: string) => void): Logger {
  const write = (line: string): void => {
    try {
      show?.(line);
      if (isEventLine(line)) return;
      append(path.join(layout.logs, 'daemon', `${new Date().toISOString().slice(0, 10)}.jsonl`), line);
    } catch {
      // There is nowhere left to say that the log cannot be written.
    }
  };
  return pino({ base: { pid: process.pid }, formatters: { level: (level) => ({ level }) } }, { write });
}

/** An error that repeats on every pulse is logged once a minute. */
export class ErrorLog {
  private readonly last = new Map<string, { message: string; at: number }>();

  constructor(private readonly log: Logger) {}

  report(source: string, error: unknown): void {
    const message = messageOf(error);
    const last = this.last.get(source);
    if (last?.message === message && performance.now() - last.at < MINUTE) return;
    this.last.set(source, { message, at: performance.now() });
    this.log.error({ source, err: error instanceof Refusal ? undefined : error }, `${source}: ${message}`);
  }
}
