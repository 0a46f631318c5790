import { digest } from '../../../sys/random.js';
import type { Language } from '../../../task/format/phrases.js';
import type { Slack } from '../context.js';
import { markdownOf, mentions } from '../text/from-slack.js';
import { isJapanese, isToSomeoneElse } from '../text/intent.js';
import { phrases, type SlackPhrases } from '../text/phrases.js';
import type { Thread, ThreadId } from '../threads.js';
import { contentOf, isDirect, type MessageContent, type SlackMessage } from './message.js';

/** Something that an allowed person said. A message outside any thread begins its own. */
export type Incoming = ThreadId &
  Omit<MessageContent, 'markup'> & {
    /** Its once-only key. */
    key: string;
    ts: string;
    user: string;
    /** Markdown. */
    text: string;
    language: Language;
    /** What to say to its author, in that language. */
    words: SlackPhrases;
    /** It mentions the bot, or is a direct message. */
    isAddressed: boolean;
    /** It speaks to someone else, and not to the bot. */
    isAside: boolean;
    /** When it was last edited. */
    edited?: string;
  };

export function incomingOf(
  { api, bot, threads }: Slack,
  channel: string,
  message: SlackMessage,
  user: string,
): Incoming {
  const { ts, thread_ts: thread = ts, edited } = message;
  const { markup, ...content } = contentOf(message);
  const text = api.withoutTokens(markdownOf(markup, bot));
  const isAddressed = isDirect(channel) || mentions(markup, bot);
  const language = isJapanese(text || (content.shared[0]?.text ?? '')) ? 'ja' : threads.languageOf({ channel, thread });
  return {
    ...{ channel, thread, ts, user, text, language, isAddressed, ...content },
    key: `slack.${channel}.${ts}`,
    words: phrases[language],
    isAside: !isAddressed && isToSomeoneElse(markup),
    edited: edited?.ts,
  };
}

/** The change to a thread that records that the message was acted on. */
export function recordHandled(thread: Thread, { ts, text, edited, isAddressed }: Incoming): Partial<Thread> {
  const quotedTo = isAddressed && Number(ts) > Number(thread.quotedTo ?? 0) ? ts : thread.quotedTo;
  return { heard: { ...thread.heard, [ts]: { digest: digest(text), edited } }, quotedTo };
}

/** Slack also reports a change when it only adds a link's preview, and may deliver edits out of order. */
export function isNewEdit(thread: Thread | undefined, { ts, text, edited }: Incoming): boolean {
  const known = thread?.heard[ts];
  return !!known && Number(edited ?? 0) > Number(known.edited ?? 0) && known.digest !== digest(text);
}
