// What `up` prints: the office's events and the daemon's own log, for a person or as JSON lines.
import type { DestinationStream } from 'pino';
import { loggerTo } from '../daemon/log.js';
import type { OfficeEvent } from '../engine/events.js';
import type { Office } from '../office/office.js';
import { eventRow } from '../ops/base/task-rows.js';
import { Page, write } from '../sys/terminal.js';

/** The daemon's log writes to it. */
type Screen = DestinationStream & { show(event: OfficeEvent): void };

const PINO_WARN = 40;

export function jsonScreen(): Screen {
  const stdout = { write: (line: string) => print(1, () => line) };
  const events = loggerTo(stdout);
  return { ...stdout, show: (event) => events.info(event, event.type) };
}

export function terminalScreen(office: Office): Screen {
  const zone = (): string | undefined => office.companyFile.read().value?.timezone;
  const screen = {
    // Asks pino to set the next two before each write.
    [Symbol.for('pino.metadata')]: true,
    lastMsg: '',
    lastLevel: 0,
    write: () => print(2, () => new Page().line(screen.lastMsg, screen.lastLevel < PINO_WARN ? undefined : 'yellow')),
    show: (event: OfficeEvent) => print(2, () => new Page().table([eventRow(event, zone())])),
  };
  return screen;
}

function print(fd: 1 | 2, make: () => Page | string): void {
  try {
    write(fd, make().toString());
  } catch {
    // A terminal, pipe or socket that has gone must not take the daemon with it.
  }
}
