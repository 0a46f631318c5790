// A change that cannot land goes back to its request, with the evidence. The record says so first, and then the task.

import path from 'node:path';
import { findAgain, taskWithRef } from '../../engine/find.js';
import { notify } from '../../engine/notices.js';
import type { Sent } from '../../engine/steer.js';
import { steer } from '../../engine/steer.js';
import type { Workplace } from '../../engine/workplace.js';
import type { Base } from '../../git/base.js';
import { shortCommit } from '../../git/git.js';
import type { GoodEntry } from '../../queue/entry.js';
import { isRunTake, parseFileName } from '../../queue/file-names.js';
import { place } from '../../queue/place.js';
import { SECOND, sleep } from '../../sys/clock.js';
import { exists } from '../../sys/read.js';
import { paragraphs } from '../../sys/text.js';
import { remove } from '../../sys/write.js';
import { parseRef } from '../../task/ref.js';
import { unverifiable } from '../problems.js';
import type { Change, ChangeKey } from '../record.js';
import { openChange, recordAboutChange, saveChange, withChange } from '../record.js';
import type { Unmergeable } from './candidate.js';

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

const MOST_TRIES = 5;
const PATIENCE_MS = 10 * SECOND;

/** Has a finished request run again, with a correction. It may be archived between any one step and the next. */
export async function reopen(workplace: Workplace, entry: GoodEntry, text: string, by: string): Promise<Sent> {
  const current = async (): Promise<GoodEntry> => (await findAgain(workplace, entry)) ?? entry;
  for (let tries = 1; ; tries++) {
    const found = await current();
    if (found.state === 'archive') await place(workplace.layout, found.path, 'done', found.name);
    const sent = await steer(workplace, await current(), { type: 'amend', text }, by).catch(async (error: unknown) => {
      if (tries >= MOST_TRIES || (await current()).state !== 'archive') throw error;
    });
    if (!sent) continue;
    const { claim } = parseFileName(path.basename(sent.path));
    if (!sent.message || !claim || isRunTake(claim.take)) return sent;
    // Whoever has it may be taking it to the archive, where no message is read.
    for (const deadline = Date.now() + PATIENCE_MS; exists(sent.path) && Date.now() < deadline; ) await sleep(5);
    if ((await current()).state !== 'archive') return sent;
    remove(sent.message);
  }
}
