// A change that cannot land goes back to its request, with the evidence. The record says so first, and then the task.

import { findAgain, taskWithRef } from '../engine/find.js';
import { notify } from '../engine/notices.js';
import type { Sent } from '../engine/steer.js';
import { steer } from '../engine/steer.js';
import type { Workplace } from '../engine/workplace.js';
import type { Base } from '../git/base.js';
import { shortCommit } from '../git/git.js';
import type { GoodEntry } from '../queue/entry.js';
import { place } from '../queue/place.js';
import { paragraphs } from '../sys/text.js';
import { parseRef } from '../task/ref.js';
import type { Unmergeable } from './candidate.js';
import { unverifiable } from './problems.js';
import type { Change, ChangeKey } from './record.js';
import { openChange, recordAboutChange, saveChange, withChange } from './record.js';

export function sentBack(change: Change, base: Base, { trouble, evidence, toJoin }: Unmergeable): Change {
  const { tip = '', branch, repos } = change;
  const times = (change.timesSentBack ?? 0) + 1;
  const { [tip]: _, ...passes } = change.passes;
  const sendBack = paragraphs(
    `The change in ${repos.join(', ')} could not be merged (try ${times}, ${shortCommit(tip)} onto ${shortCommit(base.commit)}). ${trouble}`,
    evidence,
    `Put that right. Work on this request now begins with ${base.name} merged in, or with that merge under way if it conflicts.`,
  );
  const standIn = toJoin === base.commit ? change.standIn : toJoin;
  return {
    ...change,
    decision: undefined,
    obstacle: undefined,
    passes,
    sendBack,
    timesSentBack: times,
    standIn,
    toJoin: { ...change.toJoin, [branch]: toJoin },
  };
}

/** Safe to repeat: the evidence's first line is in the task once it has been given. */
export async function deliverSendBack(workplace: Workplace, key: ChangeKey): Promise<void> {
  if (!openChange(workplace.layout, key)?.sendBack) return;
  await withChange(workplace, key, async (change) => {
    if (!change?.sendBack) return;
    const [headline = ''] = change.sendBack.split('\n');
    const entry = await taskWithRef(workplace, parseRef(change.request));
    if (entry && !entry.task.document.body.includes(headline))
      await reopen(workplace, entry, change.sendBack, 'intray');
    await saveChange(workplace, { ...change, sendBack: undefined, failed: { commit: change.tip, cause: headline } });
    recordAboutChange(workplace, change, 'sent back', 'intray', headline);
    if (!entry) await notify(workplace, unverifiable(change, headline));
  });
}

/** Has a finished request run again, with a correction. */
export async function reopen(workplace: Workplace, entry: GoodEntry, text: string, by: string): Promise<Sent> {
  // It may be archived between one step and the next.
  for (let current = entry; ; ) {
    if (current.state === 'archive') await place(workplace.layout, current.path, 'done', current.name);
    current = (await findAgain(workplace, current)) ?? current;
    try {
      return await steer(workplace, current, { type: 'amend', text }, by);
    } catch (error) {
      const again = await findAgain(workplace, current);
      if (again?.state !== 'archive' || current.state === 'archive') throw error;
      current = again;
    }
  }
}
