// Replies and reactions that are owed. Reports and notices need no copy here: they wait in their own folders.
import * as v from 'valibot';
import { readRecords, writeRecord } from '../../../queue/records.js';
import { digest } from '../../../sys/random.js';
import { syncDirectory } from '../../../sys/sync.js';
import { remove } from '../../../sys/write.js';
import { codeOf } from '../api.js';
import { type Line, statePath } from '../line.js';
import type { Errand } from '../loop.js';
import { type Letter, post } from './post.js';

const reactionShape = v.object({ channel: v.string(), timestamp: v.string(), name: v.string() });
type Reaction = v.InferOutput<typeof reactionShape>;

/** `ts` is the message that it answers, which puts replies in order. */
export async function queueReply(line: Line, ts: string, letter: Letter): Promise<void> {
  const { queue, layout } = line.workplace;
  await writeRecord(queue, statePath(layout, 'replies', `${ts}-${digest(letter.key)}.json`), JSON.stringify(letter));
  line.wake('replies');
}

export async function queueReaction(line: Line, reaction: Reaction): Promise<void> {
  const { queue, layout } = line.workplace;
  const file = statePath(layout, 'reactions', `${reaction.timestamp}-${reaction.channel}.json`);
  await writeRecord(queue, file, JSON.stringify(reaction));
  line.wake('reactions');
}

export function replyErrands(line: Line): Errand[] {
  const directory = statePath(line.workplace.layout, 'replies');
  return readRecords<Letter>(directory, '', v.object({ key: v.string(), text: v.string() })).map(
    ({ file, ...letter }) => ({
      key: file,
      run: () =>
        post(line, letter, async () => {
          remove(file);
          await syncDirectory(directory);
        }),
    }),
  );
}

export function reactionErrands({ api, log, workplace }: Line): Errand[] {
  return readRecords<Reaction>(statePath(workplace.layout, 'reactions'), '', reactionShape).map(
    ({ file, ...reaction }) => ({
      key: file,
      async run() {
        await api.call('reactions.add', reaction).catch((error: Error) => {
          const code = codeOf(error);
          if (code === undefined) throw error;
          if (code !== 'already_reacted' && code !== 'message_not_found') log.warn(error.message);
        });
        remove(file);
      },
    }),
  );
}
