import { SECOND, sleep } from '../../sys/clock.js';
import { isTerminal, Page, printJson, write } from '../../sys/terminal.js';

/** The other screen, with no cursor; lines are cut rather than wrapped, so that their count is known. */
const [ENTER, LEAVE] = ['\u001b[?1049h\u001b[?25l\u001b[?7l', '\u001b[?7h\u001b[?25h\u001b[?1049l'];
const [HOME, CLEAR_LINE, CLEAR_BELOW] = ['\u001b[H', '\u001b[2K', '\u001b[J'];

/** Redraws a terminal in place. Anything else gets it again each time that it changes. */
export async function watch<T>(
  read: () => Promise<T>,
  print: (seen: T, page: Page) => void,
  asJson: boolean,
): Promise<void> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());
  const inPlace = !asJson && isTerminal();
  if (inPlace) write(1, ENTER);
  try {
    for (let last = ''; !stop.signal.aborted; ) {
      const start = performance.now();
      const [seen, page] = [await read(), new Page()];
      const gist = JSON.stringify(seen, (key, value) => (key === 'elapsed_ms' ? undefined : value));
      print(seen, page);
      if (inPlace) redraw(page);
      else if (gist !== last && asJson) printJson(seen);
      else if (gist !== last) write(1, `${page}\n`);
      last = gist;
      // A long backlog is read less often.
      await sleep(Math.max(SECOND, (performance.now() - start) * 4), stop.signal);
    }
  } finally {
    if (inPlace) write(1, LEAVE);
  }
}

function redraw(page: Page): void {
  const lines = page.toString().trimEnd().split('\n');
  const room = process.stdout.rows || lines.length;
  const shown = lines.length > room ? [...lines.slice(0, room - 1), `… ${lines.length - room + 1} more lines`] : lines;
  write(1, `${HOME}${shown.map((line) => CLEAR_LINE + line).join('\n')}${CLEAR_BELOW}`);
}
