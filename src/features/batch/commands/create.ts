import path from 'node:path';
import type { Command } from '../../../ops/base/command.js';
import { Refusal, UsageError } from '../../../sys/errors.js';
import { exists } from '../../../sys/read.js';
import { isTerminal, Page, printJson, say, write } from '../../../sys/terminal.js';
import { plural, shellQuote } from '../../../sys/text.js';
import { occupied, readQueue } from '../file/store.js';
import { queueCreate } from '../operations/queue-create.js';
import { warningsOf } from '../overview.js';
import { placesOf } from '../places.js';
import type { Found } from '../search/found.js';
import { searchGithub } from '../search/github.js';
import { JIRA_LOGIN, searchJira } from '../search/jira.js';
import { FILE_HELP, repeated } from './options.js';

type Typed = { urls: string[]; yes?: boolean; json?: boolean; gh_label?: string[]; jira_status?: string[] } & {
  [Name in 'file' | 'effort' | 'gh_state' | 'gh_repo' | 'jira_project' | 'jira_url']?: string;
};

export const command: Command = {
  summary: 'Write a queue file from issue links, or from a search of GitHub or Jira',
  examples: [
    'intray batch create https://github.com/owner/repo/issues/42 https://linear.app/team/issue/ENG-7',
    'intray batch create --gh-label bug --effort S',
    "intray batch create --jira-project APP --jira-status 'To Do'",
  ],
  configure(create) {
    create
      .argument('[urls...]', 'links of GitHub, Jira or Linear issues')
      .option('--file <path>', FILE_HELP)
      .option('--effort <size>', 'S, M or L, for every entry (default: forge decides)')
      .option('--gh-label <label>', 'search GitHub for issues with this label; may be repeated', repeated)
      .option('--gh-state <state>', 'search GitHub for open, closed or all issues (default: open)')
      .option('--gh-repo <owner/name>', 'the repository to search (default: this one)')
      .option('--jira-project <key>', 'search this Jira project, logging in with JIRA_USER and JIRA_TOKEN')
      .option('--jira-status <status>', 'only this status; may be repeated (default: all that are not done)', repeated)
      .option('--jira-url <url>', 'the Jira site (default: JIRA_URL)')
      .option('-y, --yes', 'take everything that the search finds, and ask nothing');
  },
  async run(session, values) {
    const typed = values as Typed;
    const places = placesOf(typed.file);
    if (exists(places.file)) throw new Refusal(occupied(places));
    if (typed.effort && !/^[sml]$/i.test(typed.effort)) throw new UsageError('--effort must be S, M or L.');
    const found = await search(typed);
    const asks = found.length > 0 && !typed.yes && !typed.json && isTerminal() && process.stdin.isTTY;
    const picked = asks ? await (await import('./pick.js')).pick(found, !typed.effort) : found;
    const tasks = [...typed.urls.map((url) => ({ url })), ...picked].map((task) => ({ effort: typed.effort, ...task }));
    const result = await session.call(queueCreate, { queue_path: places.file, tasks });
    if (typed.json) printJson(result);
    if (!result.created) throw new UsageError(['Nothing was written.', ...result.errors].join('\n'));
    for (const warning of warningsOf(readQueue(places).entries)) say(warning);
    const next = `intray batch run${typed.file ? ` ${shellQuote(typed.file)}` : ''}`;
    const done = `Wrote ${plural(result.task_count, 'issue')} to ${path.relative('.', result.path)}. Next: ${next}`;
    if (!typed.json) write(1, new Page().line(done).toString());
    return 0;
  },
};

async function search(typed: Typed): Promise<Found[]> {
  const { gh_label: labels = [], gh_state: state, gh_repo: repo, jira_project: project, jira_url: site } = typed;
  const onGithub = labels.length > 0 || state || repo;
  if ((typed.jira_status || site) && !project) throw new UsageError('A search of Jira needs --jira-project.');
  if (!onGithub && !project) {
    if (typed.urls.length > 0) return [];
    throw new UsageError('Give issue links, or a search such as --gh-label bug. See: intray batch create --help');
  }
  const found = [
    ...(onGithub ? await searchGithub({ labels, state: state?.toLowerCase(), repo }) : []),
    ...(project ? await searchJira({ site, project, statuses: typed.jira_status ?? [] }) : []),
  ];
  if (found.length > 0) return found;
  // Jira Cloud answers a wrong token as it does a stranger, with an empty list.
  throw new Refusal(
    `The search found no issues, so nothing was written.${project ? ` If it should have: ${JIRA_LOGIN}` : ''}`,
  );
}
