import type { Command } from '../../../ops/base/command.js';
import { Page, printJson, type Style, say, write } from '../../../sys/terminal.js';
import { readQueue } from '../file/store.js';
import { type Overview, overviewOf, type Row } from '../overview.js';
import { placesOf } from '../places.js';
import { FILE_HELP } from './options.js';

export const command: Command = {
  summary: 'Show each entry of a queue file, and anything wrong with it',
  examples: ['intray batch status', 'intray batch status --json'],
  configure: (status) => void status.argument('[file]', FILE_HELP),
  async run(_session, values) {
    const overview = overviewOf(readQueue(placesOf(values.file as string | undefined)));
    if (values.json) printJson(overview);
    else write(1, pageOf(overview).toString());
    for (const message of [...overview.errors, ...overview.warnings]) say(message);
    return overview.errors.length > 0 ? 2 : 0;
  },
};

const STYLES: Partial<Record<Row['status'], Style>> = {
  completed: 'green',
  failed: 'red',
  invalid: 'red',
  in_progress: 'yellow',
};

export function pageOf({ tasks, running, completed, failed, in_progress, pending }: Overview): Page {
  const page = new Page().table(
    tasks.map(({ index, status, effort, url, branch, pr, reason }) => [
      String(index + 1),
      [status, STYLES[status]],
      effort ?? '',
      url,
      [typeof pr === 'number' ? `#${pr}` : pr, branch, status !== 'invalid' && reason].filter(Boolean).join('  '),
    ]),
  );
  page.line(`${completed} completed, ${failed} failed, ${in_progress} in progress, ${pending} pending`, 'bold');
  if (running) page.line('A batch is running.');
  else if (in_progress > 0) page.line('"intray batch run" is not running. It resumes where it was.');
  return page;
}
