// Finds issues for `batch create`, on GitHub and in Jira.
import { messageOf, Refusal, UsageError } from '../../sys/errors.js';
import { fetchWhole } from '../../sys/http.js';
import { oneLine } from '../../sys/text.js';
import { listFromGh } from './program.js';

export type FoundIssue = { url: string; title: string };

/** A search that finds more is refused, not cut short. */
const MAX_FOUND = 999;
const TOO_MANY = `The search finds more than ${MAX_FOUND} issues. Narrow it.`;

type GithubSearch = { labels: string[]; state?: string; repo?: string };

/** Oldest first. GitHub's search stops at 1,000 results, which is why MAX_FOUND is just under that. */
export async function searchGithub({ labels, state = 'open', repo }: GithubSearch): Promise<FoundIssue[]> {
  const filters = [...labels.flatMap((label) => ['--label', label]), '--state', state];
  if (repo) filters.push('--repo', repo);
  const args = ['issue', 'list', ...filters, '--limit', String(MAX_FOUND + 1), '--json', 'number,title,url'];
  const issues = await listFromGh<FoundIssue & { number: number }>(args, process.cwd());
  if (issues.length > MAX_FOUND) throw new Refusal(TOO_MANY);
  return issues.sort((a, b) => a.number - b.number).map(({ url, title }) => ({ url, title }));
}

type JiraSearch = { site?: string; project: string; statuses: string[] };
type JiraPage = {
  issues?: { key: string; fields?: { summary?: string } }[];
  nextPageToken?: string | null;
  total?: number;
  errorMessages?: string[];
};
type JiraAnswer = { status: number; page: JiraPage };

// Jira Cloud pages /rest/api/3/search/jql by token. Data Center lacks that, and pages /rest/api/2/search by offset.
const [CLOUD, DATA_CENTER] = ['3/search/jql', '2/search'];
const JIRA_TIMEOUT_MS = 60_000;
export const JIRA_LOGIN = 'Check JIRA_USER (your e-mail address; unset for a personal access token) and JIRA_TOKEN.';

/** Oldest first. With no status given, every issue that is not done. */
export async function searchJira({ site: typed, project, statuses }: JiraSearch): Promise<FoundIssue[]> {
  const site = siteOf(typed ?? process.env.JIRA_URL);
  const status = statuses.length > 0 ? `status in (${statuses.map(quoted).join(', ')})` : 'statusCategory != Done';
  const query = {
    jql: `project = ${quoted(project)} AND ${status} ORDER BY created ASC`,
    fields: 'summary',
    maxResults: '100',
  };
  let api = CLOUD;
  let answer = await askJira(site, api, query);
  if (!answer.page.issues && !site.endsWith('.atlassian.net') && (answer.status < 400 || answer.status === 404)) {
    api = DATA_CENTER;
    answer = await askJira(site, api, query);
  }
  const found = new Map<string, FoundIssue>();
  for (let [seen, pages] = [0, 1]; ; pages++) {
    const { issues, nextPageToken, total = 0 } = answer.page;
    if (!issues) throw refusalOf(site, answer);
    for (const { key, fields } of issues)
      found.set(key, { url: `${site}/browse/${key}`, title: fields?.summary ?? '' });
    seen += issues.length;
    if (seen > MAX_FOUND || pages > MAX_FOUND) throw new Refusal(TOO_MANY);
    const byOffset = api === DATA_CENTER && issues.length > 0 && seen < total;
    if (!nextPageToken && !byOffset) return [...found.values()];
    answer = await askJira(site, api, { ...query, ...(nextPageToken ? { nextPageToken } : { startAt: String(seen) }) });
  }
}

function siteOf(typed: string | undefined): string {
  const link = typed?.includes('://') ? typed : `https://${typed}`;
  if (!typed || !URL.canParse(link))
    throw new UsageError('Name the Jira site with --jira-url or JIRA_URL, such as https://example.atlassian.net.');
  const { origin, pathname, protocol, hostname } = new URL(link);
  if (protocol !== 'https:' && !/^(localhost|127\.0\.0\.1|\[::1\])$/.test(hostname))
    throw new UsageError(`${origin} is not https, so your token is not sent to it.`);
  return hostname.endsWith('.atlassian.net') ? origin : origin + pathname.replace(/\/+$/, '');
}

function quoted(value: string): string {
  return `"${value.replaceAll(/["\\]/g, '\\$&')}"`;
}

async function askJira(site: string, api: string, query: Record<string, string>): Promise<JiraAnswer> {
  const [user, token] = [process.env.JIRA_USER?.trim(), process.env.JIRA_TOKEN?.trim()];
  // The error for a bad header would print it.
  if (token && /[^!-~]/.test(token)) throw new UsageError('JIRA_TOKEN holds a space or other stray character.');
  const authorization = user ? `Basic ${Buffer.from(`${user}:${token}`).toString('base64')}` : `Bearer ${token}`;
  const response = await fetchWhole(
    `${site}/rest/api/${api}?${new URLSearchParams(query)}`,
    { headers: { accept: 'application/json', ...(token && { authorization }) }, redirect: 'manual' },
    { timeout: JIRA_TIMEOUT_MS },
  ).catch((error: Error) => {
    throw new Refusal(`${site} did not answer: ${messageOf(error)}`);
  });
  return { status: response.status, page: ((await response.json().catch(() => undefined)) ?? {}) as JiraPage };
}

function refusalOf(site: string, { status, page }: JiraAnswer): Refusal {
  const advice = status === 429 ? 'Try again in a minute.' : status === 404 ? 'Check the address.' : JIRA_LOGIN;
  return new Refusal(
    `${site} gave no issues (HTTP ${status}). ${oneLine(page.errorMessages?.join(' ') ?? '', 400) || advice}`,
  );
}
