import type { Command } from '../../../ops/base/command.js';
import { tolerating, UsageError } from '../../../sys/errors.js';
import { printJson, say, write } from '../../../sys/terminal.js';
import { parseDuration } from '../../../sys/units.js';
import { placesOf } from '../places.js';
import type { Settings } from '../run/batch.js';
import { runBatch } from '../run/loop.js';
import { FILE_HELP, repeated } from './options.js';
import { pageOf } from './status.js';

export const command: Command = {
  summary: 'Run each issue of a queue file to a pull request, with claude-forge. After Ctrl-C or a crash, it resumes',
  examples: ['intray batch run', 'intray batch run --timeout 2h --env DATABASE_URL'],
  configure(run) {
    run
      .argument('[file]', FILE_HELP)
      .option('--one', 'stop after one entry')
      .option('--timeout <duration>', 'how long one run of the agent may take', '4h')
      .option('--model <name>', "the model (default: Claude Code's own)")
      .option('--env <name>', 'a variable to pass on to the agent; may be repeated', repeated)
      .option(
        '--allow <rule>',
        'a further tool that the agent may use, such as mcp__linear; may be repeated',
        repeated,
      );
  },
  async run(_session, values) {
    const timeout = parseDuration(String(values.timeout));
    if (!timeout) throw new UsageError(`--timeout is "${values.timeout}". Write it as 90m or 4h.`);
    const { model, one, env = [], allow = [] } = values as Partial<Settings>;
    const stopper = new AbortController();
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopper.abort());
    const summary = await runBatch({
      places: placesOf(values.file as string | undefined),
      settings: { timeout, model, one, env, allow },
      signal: stopper.signal,
      // A terminal that has gone must not cost an entry its result.
      say: (message) => tolerating(['EPIPE', 'EIO', 'EBADF'], () => say(message)),
    });
    const { spent, failed, errors, stopped } = summary;
    const page = pageOf(summary);
    if (spent.tokens > 0)
      page.line(`This run used ${spent.tokens} tokens${spent.usd ? `, $${spent.usd.toFixed(2)}` : ''}.`);
    if (values.json) printJson(summary);
    else write(1, page.toString());
    for (const error of errors) say(error);
    return stopped || failed > 0 || errors.length > 0 ? 1 : 0;
  },
};
