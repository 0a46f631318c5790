import { digest } from '../../../sys/random.js';
import type { Language } from '../../../task/format/phrases.js';
import type { Thread, ThreadPlace } from '../threads.js';
import type { Content } from './content.js';

/** Something that an allowed person said. A message outside any thread begins its own. */
export type Heard = ThreadPlace &
  Omit<Content, 'markup'> & {
    /** Its once-only key. */
    key: string;
    ts: string;
    user: string;
    /** Markdown. */
    text: string;
    language: Language;
    /** It mentions the bot, or is a direct message. */
    isAddressed: boolean;
    /** It speaks to someone else, and not to the bot. */
    isAside: boolean;
    /** When it was last edited. */
    edited?: string;
  };

export function havingHeard(thread: Thread, { ts, text, edited, isAddressed }: Heard): Partial<Thread> {
  const quotedTo = isAddressed && Number(ts) > Number(thread.quotedTo ?? 0) ? ts : thread.quotedTo;
  return { heard: { ...thread.heard, [ts]: { digest: digest(text), edited } }, quotedTo };
}

/** Slack also reports a change when it only adds a link's preview, and may deliver edits out of order. */
export function isNewEdit(thread: Thread | undefined, { ts, text, edited }: Heard): boolean {
  const known = thread?.heard[ts];
  return !!known && Number(edited ?? 0) > Number(known.edited ?? 0) && known.digest !== digest(text);
}
