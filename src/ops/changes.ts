// Looking at changes: `changes` and `diff`.

import * as v from 'valibot';
import { recordEarlierRequests } from '../changes/earlier/requests.js';
import { findChange } from '../changes/find.js';
import { findHandwork } from '../changes/joining/handwork.js';
import { reposOf } from '../changes/outside-a-run.js';
import { refreshChanges } from '../changes/refresh.js';
import type { ChangeState } from '../changes/standing.js';
import { standingOf, standingsOf } from '../changes/standing.js';
import { describeSize, diffOf, diffstatOf } from '../git/diff.js';
import { shortCommit } from '../git/git.js';
import { openMirror } from '../run/checkouts/mirrors.js';
import { SECOND } from '../sys/clock.js';
import type { Cell, Style } from '../sys/terminal.js';
import { say } from '../sys/terminal.js';
import { cutToBytes, oneLine } from '../sys/text.js';
import type { ChangeView } from './base/change-view.js';
import { viewOf, whichChange } from './base/change-view.js';
import { operation, people, toggle } from './base/operation.js';

const STYLE_OF: Partial<Record<ChangeState, Style>> = {
  ready: 'green',
  blocked: 'red',
  red: 'red',
  rejected: 'red',
  failed: 'red',
  merging: 'bold',
};

/** A person is waiting, so an origin that is slow is left for the daemon. */
const FETCH_PATIENCE_MS = 5 * SECOND;

export const changes = operation({
  name: 'changes',
  summary: 'List the changes that are not merged, each with its state and size',
  input: v.strictObject({}),
  allowed: people,
  async run({ workplace }): Promise<ChangeView[]> {
    await findHandwork(workplace);
    await recordEarlierRequests(workplace);
    await refreshChanges(workplace, { fetch: true, signal: AbortSignal.timeout(FETCH_PATIENCE_MS) });
    const standings = await standingsOf(workplace);
    return standings.filter(({ change }) => change.hasWork).map((standing) => viewOf(workplace, standing));
  },
  cli: {
    examples: ['intray changes', 'intray changes --json'],
    print(views, page) {
      if (views.length === 0) return say('There are no changes to merge.');
      page.table(
        views.flatMap(({ id, state, repo, size, title, reason }): Cell[][] => [
          [id, [state, STYLE_OF[state]], repo, size ? describeSize(size) : '', title],
          ...(reason ? [[[`  ${oneLine(reason, 300)}`, 'dim']] satisfies Cell[]] : []),
        ]),
      );
    },
  },
});

/** `left_out_bytes` is set if the end of the diff was cut off. */
export type ChangeDiff = ChangeView & { diff: string; left_out_bytes?: number };

export const diff = operation({
  name: 'diff',
  summary: "Show a request's change against its base",
  input: v.strictObject({ ...whichChange, stat: toggle('only the files and their sizes') }),
  allowed: people,
  async run({ workplace }, { id, repo, stat }): Promise<ChangeDiff> {
    const change = await findChange(workplace, id, repo);
    const { from, tip } = change;
    const view = viewOf(workplace, await standingOf(workplace, change));
    if (!from || !tip) return { ...view, diff: '' };
    const mirror = await openMirror(workplace, reposOf(workplace, change)[0]);
    return { ...view, diff: stat ? (await diffstatOf(mirror, from, tip)).stat : await diffOf(mirror, from, tip) };
  },
  abridge(output, mostBytes) {
    const start = cutToBytes(output.diff, mostBytes);
    if (start === output.diff) return output;
    const diff = start.slice(0, start.lastIndexOf('\n') + 1);
    return { ...output, diff, left_out_bytes: Buffer.byteLength(output.diff) - Buffer.byteLength(diff) };
  },
  cli: {
    args: ['id'],
    examples: ['intray diff k3f9q2', 'intray diff k3f9q2 --stat', 'intray diff k3f9q2 --repo site | less'],
    print({ diff: text, branch, commit, base, state, reason }, page) {
      say(
        commit
          ? `${branch} at ${shortCommit(commit)}, against ${base}: ${state}. ${reason ?? ''}`.trim()
          : (reason ?? state),
      );
      for (const line of text ? text.split('\n') : [])
        page.line(
          line,
          /^(diff|@@|\+\+\+|---) /.test(line)
            ? 'bold'
            : line.startsWith('+')
              ? 'green'
              : line.startsWith('-')
                ? 'red'
                : undefined,
        );
    },
  },
});
