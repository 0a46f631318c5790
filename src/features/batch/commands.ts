// `intray batch create`, `run`, `status` and `skills`.

import path from 'node:path';
import type { Command } from '../../ops/base/manifest.js';
import { Refusal, tolerating, UsageError } from '../../sys/errors.js';
import { exists } from '../../sys/read.js';
import { isTerminal, Page, printJson, type Style, say, write } from '../../sys/terminal.js';
import { plural, shellQuote } from '../../sys/text.js';
import { parseDuration } from '../../sys/units.js';
import { occupied, readQueue } from './file/store.js';
import { queueCreate } from './operations.js';
import { type BatchOverview, type EntryRow, overviewOf, warningsOf } from './overview.js';
import { DEFAULT_QUEUE, queuePathsOf } from './paths.js';
import type { BatchSettings } from './run/batch.js';
import { runBatch } from './run/loop.js';
import { type FoundIssue, JIRA_LOGIN, searchGithub, searchJira } from './search.js';
import { installSkills } from './skills.js';

const FILE_HELP = `the queue file (default: ${DEFAULT_QUEUE} in this repository)`;

/** Collects an option that is given more than once. */
function repeated(typed: string, earlier: string[] = []): string[] {
  return [...earlier, typed];
}

type CreateOptions = { urls: string[]; yes?: boolean; json?: boolean; gh_label?: string[]; jira_status?: string[] } & {
  [Name in 'file' | 'effort' | 'gh_state' | 'gh_repo' | 'jira_project' | 'jira_url']?: string;
};

export const batchCreate: Command = {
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
    const typed = values as CreateOptions;
    const paths = queuePathsOf(typed.file);
    if (exists(paths.file)) throw new Refusal(occupied(paths));
    if (typed.effort && !/^[sml]$/i.test(typed.effort)) throw new UsageError('--effort must be S, M or L.');
    const found = await search(typed);
    const asks = found.length > 0 && !typed.yes && !typed.json && isTerminal() && process.stdin.isTTY;
    const picked = asks ? await (await import('./pick.js')).pick(found, !typed.effort) : found;
    const tasks = [...typed.urls.map((url) => ({ url })), ...picked].map((task) => ({ effort: typed.effort, ...task }));
    const result = await session.call(queueCreate, { queue_path: paths.file, tasks });
    if (typed.json) printJson(result);
    if (!result.created) throw new UsageError(['Nothing was written.', ...result.errors].join('\n'));
    for (const warning of warningsOf(readQueue(paths).entries)) say(warning);
    const next = `intray batch run${typed.file ? ` ${shellQuote(typed.file)}` : ''}`;
    const done = `Wrote ${plural(result.task_count, 'issue')} to ${path.relative('.', result.path)}. Next: ${next}`;
    if (!typed.json) write(1, new Page().line(done).toString());
    return 0;
  },
};

async function search(typed: CreateOptions): Promise<FoundIssue[]> {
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

export const batchRun: Command = {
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
    const { model, one, env = [], allow = [] } = values as Partial<BatchSettings>;
    const stopper = new AbortController();
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopper.abort());
    const summary = await runBatch({
      paths: queuePathsOf(values.file as string | undefined),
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

export const batchStatus: Command = {
  summary: 'Show each entry of a queue file, and anything wrong with it',
  examples: ['intray batch status', 'intray batch status --json'],
  configure: (status) => void status.argument('[file]', FILE_HELP),
  async run(_session, values) {
    const overview = await overviewOf(readQueue(queuePathsOf(values.file as string | undefined)));
    if (values.json) printJson(overview);
    else write(1, pageOf(overview).toString());
    for (const message of [...overview.errors, ...overview.warnings]) say(message);
    return overview.errors.length > 0 ? 2 : 0;
  },
};

const STYLES: Partial<Record<EntryRow['status'], Style>> = {
  completed: 'green',
  failed: 'red',
  invalid: 'red',
  in_progress: 'yellow',
};

function pageOf({ tasks, running, completed, failed, in_progress, pending }: BatchOverview): Page {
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

export const batchSkills: Command = {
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
