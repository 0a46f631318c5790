// The daemon's own log: JSON lines in .run/logs/daemon/, and on the screen of `up`.
import path from 'node:path';
import { type DestinationStream, type Logger, multistream, pino } from 'pino';
import type { Layout } from '../queue/layout.js';
import { MINUTE } from '../sys/clock.js';
import { messageOf, Refusal } from '../sys/errors.js';
import { append } from '../sys/write.js';

export function loggerTo(destination: DestinationStream): Logger {
  return pino({ base: { pid: process.pid }, formatters: { level: (level) => ({ level }) } }, destination);
}

/** For what the daemon says itself. What happens to tasks is in the event log. */
export function openLog(layout: Layout, ...screens: DestinationStream[]): Logger {
  const write = (line: string): void => {
    try {
      append(path.join(layout.logs, 'daemon', `${new Date().toISOString().slice(0, 10)}.jsonl`), line);
    } catch {
      // There is nowhere left to say that the log cannot be written.
    }
  };
  return loggerTo(multistream([...screens, { write }]));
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
