import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { operation, people } from '../../../ops/base/operation.js';
import { probeSlack } from '../probe.js';

const slackCheck = operation({
  name: 'slack check',
  summary: 'Try the tokens and the channel against Slack. It posts nothing',
  input: v.strictObject({}),
  allowed: people,
  async run({ workplace }) {
    const problems = await probeSlack(workplace.office);
    return { ok: problems.length === 0, problems };
  },
});

export const command: Command = commandFor(slackCheck, {
  examples: ['intray slack check'],
  print({ ok, problems }, page) {
    if (ok) page.line('Both tokens work, and the bot can read its channel.', 'green');
    for (const { text, remedy } of problems) page.line(text).line(`  → ${remedy}`, 'dim');
  },
  exitCode: ({ ok }) => (ok ? 0 : 1),
});
