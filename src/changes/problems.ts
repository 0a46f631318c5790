// What a change needs of a person.

import type { Workplace } from '../engine/workplace.js';
import { describeSize } from '../git/diff.js';
import { shortCommit } from '../git/git.js';
import { liveDaemons } from '../queue/desks.js';
import { isLeased } from '../queue/lease.js';
import { MINUTE } from '../sys/clock.js';
import { digest } from '../sys/random.js';
import { oneLine, shellQuote } from '../sys/text.js';
import type { Problem, Subject } from '../task/problem.js';
import { defineProblem } from '../task/problem.js';
import { parseRef, quoteRef } from '../task/ref.js';
import type { Change, ChangeKey } from './record.js';
import { commandsPassedOn, latestChange } from './record.js';
import type { Standing } from './standing.js';
import { hasRepository } from './standing.js';

/** `commit` is the one that a decision would be for. `flag` names the repository, if the request has several. */
type About = { title: string; repo: string; branch: string; base: string; commit: string; flag: string };

const typed = ({ flag }: About, { task = { id: '' } }: Subject): string => `${quoteRef(task)}${flag}`;

export const readyToMerge = defineProblem<About & { size: string; checks: string[]; after?: string }>('change.ready', {
  en(about, subject) {
    const { title, repo, base, commit, size, checks, after } = about;
    const passed =
      checks.length > 0
        ? `${checks.map((command) => oneLine(command, 60)).join(', ')} passed on`
        : 'no checks are set for';
    const id = typed(about, subject);
    return {
      text: `"${title}" is ready to merge into ${base} of ${repo}${after ? `, after ${after}` : ''} (${size}; ${passed} ${shortCommit(commit)})`,
      remedy: `intray diff ${id}, then intray merge ${id} or intray discard ${id}`,
    };
  },
  ja: '変更をマージできます。差分を確認して、マージするか破棄してください。',
});

export const cannotMerge = defineProblem<About & { cause: string }>('change.blocked', {
  en: (about, subject) => ({
    text: `"${about.title}" has not been merged into ${about.base} of ${about.repo} yet: ${about.cause}`,
    remedy: `put that right, and intray merge ${typed(about, subject)}; or intray discard ${typed(about, subject)}`,
  }),
  ja: '変更をまだマージできていません。原因を取り除くと、もう一度試します。',
});

const notVerified = defineProblem<About & { cause: string }>('change.red', {
  en: (about, subject) => ({
    text: `"${about.title}" is finished, but not all of its work in ${about.repo} has passed: ${oneLine(about.cause, 500)}`,
    remedy: `intray logs ${quoteRef(subject.task ?? { id: '' })}, and commit a fix to ${about.branch}; or intray discard ${typed(about, subject)}`,
  }),
  ja: 'タスクは完了しましたが、その変更は検証を通っていません。',
});

function aboutOf(change: Change, isOneOfSeveral: boolean): [Subject, About] {
  const { title, repos, branch, base, tip = '' } = change;
  const [repo = ''] = repos;
  const flag = isOneOfSeveral ? ` --repo ${/^[\w.-]+$/.test(repo) ? repo : shellQuote(repo)}` : '';
  return [{ task: parseRef(change.request) }, { title, repo, branch, base, commit: tip, flag }];
}

const keyOf = (code: string, { mirror, branch, tip }: Change): string =>
  `change.${code}.${tip?.slice(0, 12)}.${branch}@${mirror}`;

export function unverifiable(change: Change, cause: string): Problem {
  const [subject, about] = aboutOf(change, false);
  return notVerified(subject, { ...about, cause }, { key: keyOf('red', change) });
}

const MOST_RETURNS = 3;

/** Whether `land: auto` decides for it. Work that keeps coming back, or that a person held back, is left to them. */
export function landsUnasked({ office }: Workplace, { change, state }: Standing): boolean {
  const isAuto = change.repos.every((name) => office.reposFile.read().value?.get(name)?.land === 'auto');
  return state === 'ready' && isAuto && change.withdrawn !== change.tip && (change.timesSentBack ?? 0) < MOST_RETURNS;
}

/** The first change that it stands on, and that has not been merged. */
export function unmergedBefore({ layout }: Workplace, change: Change): Change | undefined {
  return change.after
    .flatMap((branch) => latestChange(layout, { ...change, branch }) ?? [])
    .find(({ closed }) => closed?.as !== 'merged');
}

/** Long enough for a daemon that is being restarted. */
const UNATTENDED_AFTER_MS = MINUTE;

export function problemsOfChanges(workplace: Workplace, standings: Standing[]): Problem[] {
  const counts = new Map<string, number>();
  for (const { change } of standings)
    if (change.hasWork) counts.set(change.request, (counts.get(change.request) ?? 0) + 1);
  const daemons = liveDaemons(workplace.layout);

  return standings.flatMap((standing): Problem | [] => {
    const { change, state } = standing;
    const [subject, about] = aboutOf(change, (counts.get(change.request) ?? 0) > 1);
    const before = unmergedBefore(workplace, change);
    const stuck = (cause: string, tellAt?: number): Problem =>
      cannotMerge(
        subject,
        { ...about, cause },
        { key: `${keyOf('blocked', change)}.${change.decision?.at}.${digest(cause.replaceAll(/\d/g, ''), 6)}`, tellAt },
      );

    if (state === 'blocked') return stuck(change.obstacle?.cause ?? '');
    if (state === 'merging' && change.decision) {
      if (before && !before.decision) return stuck(`It stands on ${before.branch}, which must be merged first.`);
      const since = Date.parse(change.decision.at) + UNATTENDED_AFTER_MS;
      const isAttended =
        (daemons.some(({ local }) => local) && hasRepository(workplace, change)) ||
        isLeased(workplace.layout, landingLeaseOf(change)) ||
        (daemons.length > 0 && Date.now() < since);
      return isAttended ? [] : stuck('No daemon that has the repository is up.', since);
    }
    if (state !== 'ready' || (landsUnasked(workplace, standing) && daemons.length > 0 && !before?.closed)) return [];
    const checks = commandsPassedOn(change, about.commit) ?? [];
    const size = change.size ? describeSize(change.size) : '';
    return readyToMerge(
      subject,
      { ...about, size, checks, after: before?.branch },
      { key: `${keyOf('ready', change)}.${change.timesSentBack ?? 0}` },
    );
  });
}

export const landingLeaseOf = ({ mirror }: ChangeKey): string => `landing.${mirror}`;
