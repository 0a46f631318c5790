// The other messages that a person's message points to: those that it forwards or links to, and its thread.
import { codeOf } from '../api.js';
import type { Line } from '../line.js';
import { markdownOf } from '../text/from-slack.js';
import { phrases } from '../text/phrases.js';
import { isCourtesy, orderIn } from '../text/words.js';
import { contentOf, type Shared } from './content.js';
import type { Heard } from './heard.js';
import { hasWords, type SlackMessage } from './message.js';

/** When there is too much to quote, those that are `isMain` are kept first, and then the latest. */
export type Pointed = { message: Shared; isMain: boolean };

/** `unread` says in sentences what was not read. `untaken` counts what others said, which was not pointed to. */
type Found = { pointed: Pointed[]; unread: string[]; untaken?: number };

const PERMALINK = /https:\/\/(?:[\w-]+\.)*slack\.com\/archives\/([A-Z0-9]+)\/p(\d{10})(\d{6})[^\s)]*/g;
const MOST_LINKS = 10;

export async function pointedToBy(line: Line, heard: Heard): Promise<Found> {
  const forwarded = heard.shared.map((message) => ({ message, isMain: true }));
  const found = [await earlierInThread(line, heard), { pointed: forwarded, unread: [] }, await linked(line, heard)];
  const byPlace = new Map<unknown, Pointed>();
  for (const one of found.flatMap(({ pointed }) => pointed).flatMap(withItsShared)) {
    const { channel, ts } = one.message;
    const place = channel && ts ? `${channel}/${ts}` : one;
    const first = byPlace.get(place) ?? one;
    byPlace.set(place, { ...first, isMain: first.isMain || one.isMain });
  }
  return { pointed: [...byPlace.values()], unread: found.flatMap(({ unread }) => unread), untaken: found[0]?.untaken };
}

function withItsShared(one: Pointed): Pointed[] {
  return [one, ...contentOf(one.message).shared.flatMap((message) => withItsShared({ ...one, message }))];
}

/** Other people's words reach a task only when an allowed person calls the bot in under them. */
async function earlierInThread(line: Line, heard: Heard): Promise<Found> {
  if (heard.ts === heard.thread) return { pointed: [], unread: [] };
  const { bot, settings } = line;
  const { request, askedAt, quotedTo = askedAt, heard: known = {} } = line.threads.find(heard) ?? {};
  const messages = await read(line, heard.channel, heard.thread);
  if (typeof messages === 'string') {
    return { pointed: [], unread: heard.isAddressed ? [phrases[heard.language].threadNotRead(messages)] : [] };
  }
  const isAllowed = ({ user = '' }: SlackMessage): boolean => settings.allow.includes(user);
  const isIdle = (message: SlackMessage): boolean => {
    const text = markdownOf(message.text ?? '', bot);
    return isAllowed(message) && message.ts !== heard.thread && (isCourtesy(text) || !!orderIn(text, () => false));
  };
  const after = (ts: number): Shared[] =>
    messages
      .filter((message) => Number(message.ts) > ts && Number(message.ts) < Number(heard.ts))
      .filter((message) => !known[message.ts] && !(request && message.user === bot) && !isIdle(message));
  if (heard.isAddressed) {
    const pointed = after(Number(quotedTo ?? 0)).map((message) => ({ message, isMain: message.ts === heard.thread }));
    return { pointed, unread: [] };
  }
  const sinceLastHeard = after(Math.max(0, ...Object.keys(known).map(Number)));
  return { pointed: [], unread: [], untaken: sinceLastHeard.filter((message) => !isAllowed(message)).length };
}

/** A link to the first message of a thread brings its replies, and a link to a reply brings the first message. */
async function linked(line: Line, heard: Heard): Promise<Found> {
  const found: Found = { pointed: [], unread: [] };
  const links = new Map([...heard.text.matchAll(PERMALINK)].map((match) => [match[0], match]));
  for (const [index, [url, channel = '', seconds, fraction]] of [...links.values()].entries()) {
    const ts = `${seconds}.${fraction}`;
    const thread = /[?&]thread_ts=(\d+\.\d+)/.exec(url)?.[1] ?? ts;
    const answer = index < MOST_LINKS ? await read(line, channel, thread) : 'too_many_links';
    const messages = typeof answer === 'string' ? [] : answer;
    if (messages.some((message) => message.ts === ts)) {
      const wanted = messages.filter((message) => thread === ts || [thread, ts].includes(message.ts));
      found.pointed.push(...wanted.map((message) => ({ message, isMain: message.ts === ts })));
    } else if (!heard.shared.some((message) => message.ts === ts)) {
      found.unread.push(
        phrases[heard.language].linkNotRead(url, typeof answer === 'string' ? answer : 'message_not_found'),
      );
    }
  }
  return found;
}

/** The thread, or Slack's code for why not. With no answer at all this throws, and the message is read again. */
async function read({ api }: Line, channel: string, thread: string): Promise<Shared[] | string> {
  try {
    return (await api.messages({ channel, thread })).filter(hasWords).map((message) => ({ ...message, channel }));
  } catch (error) {
    return codeOf(error) ?? Promise.reject(error);
  }
}
