import { Refusal } from '../../../sys/errors.js';
import { oneLine } from '../../../sys/text.js';
import { outputOf } from '../program.js';
import { type Found, MAX_FOUND, TOO_MANY } from './found.js';

export type GithubSearch = { labels: string[]; state?: string; repo?: string };

/** Oldest first. GitHub's search stops at 1,000 results, which is why MAX_FOUND is just under that. */
export async function searchGithub({ labels, state = 'open', repo }: GithubSearch): Promise<Found[]> {
  const filters = [
    ...labels.flatMap((label) => ['--label', label]),
    '--state',
    state,
    ...(repo ? ['--repo', repo] : []),
  ];
  const args = ['issue', 'list', ...filters, '--limit', String(MAX_FOUND + 1), '--json', 'number,title,url'];
  const issues = await listFromGh<Found & { number: number }>(args, process.cwd());
  if (issues.length > MAX_FOUND) throw new Refusal(TOO_MANY);
  return issues.sort((a, b) => a.number - b.number).map(({ url, title }) => ({ url, title }));
}

/** The number of the branch's open pull request, else of its newest. */
export async function pullRequestOf(branch: string, cwd: string, signal: AbortSignal): Promise<number | undefined> {
  const args = ['pr', 'list', '--head', branch, '--state', 'all', '--json', 'number,state'];
  const all = await listFromGh<{ number: number; state: string }>(args, cwd, signal);
  return all.sort((a, b) => Number(b.state === 'OPEN') - Number(a.state === 'OPEN') || b.number - a.number)[0]?.number;
}

async function listFromGh<Item>(args: string[], cwd: string, signal?: AbortSignal): Promise<Item[]> {
  const output = await outputOf('gh', args, cwd, signal);
  try {
    return [...JSON.parse(output)];
  } catch {
    throw new Refusal(`gh gave no list in JSON, but "${oneLine(output, 80)}".`);
  }
}
