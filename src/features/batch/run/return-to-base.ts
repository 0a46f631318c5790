// A batch ends on the default branch, even if it was cut short after its last entry and a later run has to end it.
import path from 'node:path';
import { currentBranch } from '../../../git/git.js';
import { DISK_TROUBLE, messageOf, tolerating } from '../../../sys/errors.js';
import { readText } from '../../../sys/read.js';
import { remove, writeVolatile } from '../../../sys/write.js';
import type { Batch } from './batch.js';
import { type Checkout, switchTo } from './checkout.js';
import { excludeFromGit } from './protect-files.js';

/** A run that had nothing to do leaves alone any branch but the one that an earlier run left behind. */
export async function returnToBase({ checkout, recorded, say }: Batch): Promise<void> {
  if (recorded.size > 0 || readText(noteOf(checkout)) === (await branchOrHead(checkout))) {
    await excludeFromGit(checkout);
    await switchTo(checkout, checkout.base).catch((error) => say(messageOf(error)));
  }
  remove(noteOf(checkout));
}

/** Call before a result is recorded: from then on, the queue file no longer shows that the batch has the checkout. */
export async function noteBranchToLeave({ checkout }: Batch): Promise<void> {
  const branch = await branchOrHead(checkout);
  // The note is not worth the result.
  tolerating(DISK_TROUBLE, () => writeVolatile(noteOf(checkout), branch));
}

async function branchOrHead({ root }: Checkout): Promise<string> {
  return (await currentBranch(root)) ?? 'HEAD';
}

function noteOf({ gitDirectory }: Checkout): string {
  return path.join(gitDirectory, 'intray-batch-branch');
}
