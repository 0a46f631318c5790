// What `up` prints.

import { isEventLine, type LogLine } from '../daemon/log.js';
import type { OfficeEvent } from '../engine/events.js';
import type { Workplace } from '../engine/workplace.js';
import { eventRow } from '../ops/base/task-rows.js';
import { Page, write } from '../sys/terminal.js';

/** Each write wakes the reader, so events that come this close together share one. */
const GATHER_MS = 20;

export type Screen = { show(json: string): void; flush(): void };

export function openScreen(workplace: Workplace, asJson: boolean): Screen {
  const waiting: string[] = [];
  const flush = (): void => {
    const lines = waiting.splice(0);
    try {
      if (asJson) write(1, lines.join(''));
      else write(2, pageOf(workplace, lines));
    } catch {
      // A terminal, pipe or socket that has gone must not take the daemon with it.
    }
  };
  process.on('exit', flush);
  return {
    show(json) {
      waiting.push(json);
      if (!isEventLine(json)) flush();
      else if (waiting.length === 1) setTimeout(flush, GATHER_MS).unref();
    },
    flush,
  };
}

function pageOf({ office }: Workplace, lines: string[]): string {
  const zone = office.companyFile.read().value?.timezone;
  const page = new Page();
  for (const line of lines.map((json) => JSON.parse(json) as LogLine)) {
    if (line.at) page.table([eventRow(line as OfficeEvent, zone)]);
    else page.line(line.msg, line.level === 'info' ? undefined : 'yellow');
  }
  return page.toString();
}
