import type { Command } from '../../../ops/base/command.js';
import { Page, printJson, write } from '../../../sys/terminal.js';
import { installSkills } from '../skills.js';

export const command: Command = {
  summary: 'Install /forge-queue and /forge-queue-create, and the MCP server that they use, in your Claude Code',
  examples: ['intray batch skills'],
  configure: (skills) => void skills.option('--force', 'replace skills that differ from this version'),
  async run(_session, values) {
    const installed = await installSkills(values.force === true);
    const page = new Page();
    for (const file of installed.files) page.line(`Installed ${file}`);
    page.line(`The MCP server "intray" ${installed.server === 'added' ? 'is added' : 'was there already'}.`);
    page.line('In a new Claude Code session, try /forge-queue-create.');
    if (values.json) printJson(installed);
    else write(1, page.toString());
    return 0;
  },
};
