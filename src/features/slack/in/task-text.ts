// What a task is given for a message: its words, the messages that it points to, and the paths of their files.

import path from 'node:path';
import { cutToBytes, oneLine, paragraphs } from '../../../sys/text.js';
import { writeDurably } from '../../../sys/write.js';
import { codeOf, type SlackApi } from '../api.js';
import type { Slack } from '../context.js';
import { queueReply } from '../out/post.js';
import { markdownOf } from '../text/from-slack.js';
import { commandIn, isCourtesy } from '../text/intent.js';
import { quoted } from '../text/to-slack.js';
import { folderFor, linkedFilesIn, saveFiles } from './attachments.js';
import type { Incoming } from './incoming.js';
import { contentOf, hasWords, type SharedMessage, type SlackFile, type SlackMessage } from './message.js';

/** Every byte is paid for in tokens, on each run. What does not fit goes into a file. */
const QUOTED_BYTES = { each: 8 * 1024, all: 24 * 1024 };
const MOST_QUOTED_FILES = 10;

type Quote = { heading: string; text: string; files: SlackFile[]; unreadable: string[]; isMain: boolean };

/** `firstLine` is the first with any words, its own or else quoted. */
type TaskText = { text: string; firstLine: string | undefined };

/** Whatever cannot be had is named in the text, and to the person. */
export async function taskTextOf(slack: Slack, incoming: Incoming): Promise<TaskText> {
  const { words } = incoming;
  const { referenced, unread, leftOut } = await referencedBy(slack, incoming);
  const quotes = await quotesOf(slack, incoming, referenced);
  const byWeight = [...quotes.filter(({ isMain }) => isMain), ...quotes.filter(({ isMain }) => !isMain).reverse()];

  const kept = fitted(byWeight);
  const isCut = quotes.some((quote) => kept.get(quote) !== quote.text);
  const rest = path.join(folderFor(slack, incoming), 'messages.md');
  if (isCut) await writeDurably(rest, `${paragraphs(...quotes.map((quote) => shown(quote, quote.text)))}\n`);

  const quotedFiles = byWeight.flatMap(({ files }) => files);
  const wanted = [...incoming.files, ...linkedFilesIn(incoming.text), ...quotedFiles.slice(0, MOST_QUOTED_FILES)];
  const { saved, failures } = await saveFiles(slack, incoming, wanted);
  const unreadable = [...new Set([incoming, ...quotes].flatMap(({ unreadable }) => unreadable))];
  const lacking = [
    ...unread,
    ...unreadable.map(words.blockNotRead),
    ...failures,
    ...(quotedFiles.length > MOST_QUOTED_FILES ? [words.filesLeftOut(quotedFiles.length - MOST_QUOTED_FILES)] : []),
  ];
  const remarks = paragraphs(
    ...lacking.map((it) => `⚠️ ${it}`),
    isCut && words.quotesCut,
    !!leftOut && words.notQuoted(leftOut),
  );
  if (remarks) await queueReply(slack, incoming, `${incoming.key}.unread`, remarks);

  const list = (heading: string, items: string[]): string | false =>
    items.length > 0 && [heading, ...items.map((item) => `- ${item}`)].join('\n');
  const text = paragraphs(
    incoming.text,
    quotes.length > 0 && words.quotes,
    ...quotes.map((quote) => kept.has(quote) && shown(quote, kept.get(quote) ?? '')),
    isCut && words.allQuotesIn(rest),
    list(words.attachments, saved),
    list(words.notRead, lacking),
  );
  const lines = [incoming, ...byWeight].flatMap((it) => it.text.split('\n'));
  return { text, firstLine: lines.find((it) => /[\p{L}\p{N}]/u.test(it)) };
}

async function quotesOf({ api, bot }: Slack, incoming: Incoming, referenced: Referenced[]): Promise<Quote[]> {
  const authorOf = authorFinder(api);
  const quotes: Quote[] = [];
  for (const { message, isMain } of referenced) {
    const { markup, files, unreadable } = contentOf(message);
    const names = files.map(({ name, id }) => `📎 ${name ?? id}`).join('\n');
    const text = api.withoutTokens(paragraphs(markdownOf(markup, bot), names));
    quotes.push({
      heading: incoming.words.wrote(await authorOf(message)),
      text,
      files,
      unreadable,
      isMain,
    });
  }
  return quotes;
}

/** As much of each as there is room for, in the order given. */
function fitted(quotes: Quote[]): Map<Quote, string> {
  const kept = new Map<Quote, string>();
  let room = QUOTED_BYTES.all;
  for (const quote of quotes) {
    const text = cutToBytes(quote.text, QUOTED_BYTES.each);
    room -= Buffer.byteLength(shown(quote, text));
    if (room < 0 && kept.size > 0) break;
    kept.set(quote, text);
  }
  return kept;
}

/** The author's name is quoted too: they chose it. */
function shown({ heading, text }: Quote, part: string): string {
  return quoted(`${heading}\n${part}${part === text ? '' : ' …'}`);
}

/** When there is too much to quote, those that are `isMain` are kept first, and then the latest. */
type Referenced = { message: SharedMessage; isMain: boolean };

/** `unread` says in sentences what was not read. `leftOut` counts what others said, which was not asked for. */
type Found = { referenced: Referenced[]; unread: string[]; leftOut?: number };

const PERMALINK = /https:\/\/(?:[\w-]+\.)*slack\.com\/archives\/([A-Z0-9]+)\/p(\d{10})(\d{6})[^\s)]*/g;
const MOST_LINKS = 10;

/** The messages that it forwards or links to, and those above it in its thread. */
async function referencedBy(slack: Slack, incoming: Incoming): Promise<Found> {
  const forwarded = incoming.shared.map((message) => ({ message, isMain: true }));
  const found = [
    await earlierInThread(slack, incoming),
    { referenced: forwarded, unread: [] },
    await linked(slack, incoming),
  ];
  const byPlace = new Map<unknown, Referenced>();
  for (const one of found.flatMap(({ referenced }) => referenced).flatMap(withItsShared)) {
    const { channel, ts } = one.message;
    const place = channel && ts ? `${channel}/${ts}` : one;
    const first = byPlace.get(place) ?? one;
    byPlace.set(place, { ...first, isMain: first.isMain || one.isMain });
  }
  return {
    referenced: [...byPlace.values()],
    unread: found.flatMap(({ unread }) => unread),
    leftOut: found[0]?.leftOut,
  };
}

function withItsShared(one: Referenced): Referenced[] {
  return [one, ...contentOf(one.message).shared.flatMap((message) => withItsShared({ ...one, message }))];
}

/** Other people's words reach a task only when an allowed person calls the bot in under them. */
async function earlierInThread(slack: Slack, incoming: Incoming): Promise<Found> {
  if (incoming.ts === incoming.thread) return { referenced: [], unread: [] };
  const { bot, settings } = slack;
  const { request, askedAt, quotedTo = askedAt, heard: known = {} } = slack.threads.find(incoming) ?? {};
  const messages = await read(slack, incoming.channel, incoming.thread);
  if (typeof messages === 'string') {
    return { referenced: [], unread: incoming.isAddressed ? [incoming.words.threadNotRead(messages)] : [] };
  }
  const isAllowed = ({ user = '' }: SlackMessage): boolean => settings.allow.includes(user);
  const isIdle = (message: SlackMessage): boolean => {
    const text = markdownOf(message.text ?? '', bot);
    return isAllowed(message) && message.ts !== incoming.thread && (isCourtesy(text) || !!commandIn(text, () => false));
  };
  const after = (ts: number): SharedMessage[] =>
    messages
      .filter((message) => Number(message.ts) > ts && Number(message.ts) < Number(incoming.ts))
      .filter((message) => !known[message.ts] && !(request && message.user === bot) && !isIdle(message));
  if (incoming.isAddressed) {
    const referenced = after(Number(quotedTo ?? 0)).map((message) => ({
      message,
      isMain: message.ts === incoming.thread,
    }));
    return { referenced, unread: [] };
  }
  const sinceLastHeard = after(Math.max(0, ...Object.keys(known).map(Number)));
  return { referenced: [], unread: [], leftOut: sinceLastHeard.filter((message) => !isAllowed(message)).length };
}

/** A link to the first message of a thread brings its replies, and a link to a reply brings the first message. */
async function linked(slack: Slack, incoming: Incoming): Promise<Found> {
  const found: Found = { referenced: [], unread: [] };
  const links = new Map([...incoming.text.matchAll(PERMALINK)].map((match) => [match[0], match]));
  for (const [index, [url, channel = '', seconds, fraction]] of [...links.values()].entries()) {
    const ts = `${seconds}.${fraction}`;
    const thread = /[?&]thread_ts=(\d+\.\d+)/.exec(url)?.[1] ?? ts;
    const answer = index < MOST_LINKS ? await read(slack, channel, thread) : 'too_many_links';
    const messages = typeof answer === 'string' ? [] : answer;
    if (messages.some((message) => message.ts === ts)) {
      const wanted = messages.filter((message) => thread === ts || [thread, ts].includes(message.ts));
      found.referenced.push(...wanted.map((message) => ({ message, isMain: message.ts === ts })));
    } else if (!incoming.shared.some((message) => message.ts === ts)) {
      found.unread.push(incoming.words.linkNotRead(url, typeof answer === 'string' ? answer : 'message_not_found'));
    }
  }
  return found;
}

/** The thread, or Slack's code for why not. With no answer at all this throws, and the message is read again. */
async function read({ api }: Slack, channel: string, thread: string): Promise<SharedMessage[] | string> {
  try {
    return (await api.messages({ channel, thread })).filter(hasWords).map((message) => ({ ...message, channel }));
  } catch (error) {
    return codeOf(error) ?? Promise.reject(error);
  }
}

type Profile = { real_name?: string; name?: string };

/** Gives "Name (@ID)": the ID is how a mention reads. An app without the scope users:read may get only that. */
function authorFinder(api: SlackApi): (message: SlackMessage) => Promise<string | undefined> {
  const profiles = new Map<string, Profile | undefined>();
  let mayAsk = true;
  async function profileOf(user: string): Promise<Profile | undefined> {
    if (mayAsk && !profiles.has(user)) {
      const answer = await api.call<{ user?: Profile }>('users.info', { user }).catch(() => undefined);
      mayAsk = answer !== undefined;
      profiles.set(user, answer?.user);
    }
    return profiles.get(user);
  }
  return async ({ user, username, user_profile, bot_profile, bot_id }) => {
    const profile = user_profile ?? (user && !username ? await profileOf(user) : undefined);
    const name = oneLine(username || profile?.real_name || profile?.name || bot_profile?.name || '', 80);
    if (!user) return name || bot_id;
    return name ? `${name} (@${user})` : `@${user}`;
  };
}
