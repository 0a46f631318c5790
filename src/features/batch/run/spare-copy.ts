// Nothing can shield the queue file from an agent's `git clean -x`, so a copy is kept where that does not reach.
import path from 'node:path';
import { Refusal } from '../../../sys/errors.js';
import { digest } from '../../../sys/random.js';
import { exists, readBytes } from '../../../sys/read.js';
import { shellQuote } from '../../../sys/text.js';
import { remove, writeDurably } from '../../../sys/write.js';
import type { Batch } from './batch.js';

export async function keepSpareCopy(batch: Batch): Promise<void> {
  const bytes = readBytes(batch.places.file);
  if (bytes?.length) await writeDurably(copyOf(batch), bytes);
}

/** At the end of a batch: drops the copy or, if the file has gone, says where the copy is. */
export function settleSpareCopy(batch: Batch): void {
  const [copy, { file }] = [copyOf(batch), batch.places];
  if (exists(file)) remove(copy);
  else if (exists(copy))
    throw new Refusal(
      `${file} was deleted during the batch. To get it back as it was when the last entry began: ` +
        `mkdir -p ${shellQuote(path.dirname(file))} && cp ${shellQuote(copy)} ${shellQuote(file)}`,
    );
}

function copyOf({ checkout, places }: Batch): string {
  return path.join(checkout.gitDirectory, `intray-queue-${digest(places.file)}.yaml`);
}
