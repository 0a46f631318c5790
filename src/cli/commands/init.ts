import path from 'node:path';
import { type Initialised, init } from '../../ops/init.js';
import { oneLine, plural, shellQuote } from '../../sys/text.js';
import { type Command, commandFor } from '../command.js';

export const command: Command = commandFor(init, {
  args: ['dir'],
  prepare: (values) => ({ ...values, dir: values.dir ?? values.office }),
  examples: [
    'intray init my-office',
    'intray init my-office --agent claude',
    'intray init   # in an office that you have run by hand',
  ],
  print({ office, existed, created, roles }, page) {
    const added = created.length > 0 ? ` Added ${created.join(', ')}.` : '';
    page.line(
      existed ? `${office} is an office already, and nothing was overwritten.${added}` : `Made an office in ${office}.`,
    );
    page.line().line('"intray up" would run:', 'bold');
    page.table(
      roles.map((role) => [role.name, whatRuns(role), role.ready > 0 ? `${plural(role.ready, 'task')} ready` : '']),
      '  ',
    );
    const relative = path.relative('.', office);
    const folder = /^[\w.][\w./-]*$/.test(relative) ? relative : shellQuote(office);
    const hasAgents = roles.some(({ name, runner }) => name === 'orchestrator' && runner !== 'none');
    const steps = hasAgents
      ? ['intray up &', 'intray add orchestrator "What you want done" --wait']
      : [
          "intray role add counter --command 'wc -w'",
          'intray add counter "Count these words"',
          'intray up --drain && intray report',
        ];
    page.line().line('Next:', 'bold');
    for (const step of [...(relative ? [`cd ${folder}`] : []), ...steps]) page.line(`  ${step}`);
  },
});

function whatRuns({ runner, command: script }: Initialised['roles'][number]): string {
  if (runner === 'none') return 'nothing (runner: none)';
  if (runner === 'broken') return 'nothing (see: intray check)';
  return runner === 'command' ? `$ ${oneLine(script ?? '', 70)}` : runner;
}
