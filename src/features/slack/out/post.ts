// Posts at least once, and all but never twice. A mark is saved before each post; where there is one
// already, the post may have arrived, so its metadata is looked for first.

import * as v from 'valibot';
import { readRecords, writeRecord } from '../../../queue/records.js';
import { MINUTE } from '../../../sys/clock.js';
import { digest } from '../../../sys/random.js';
import { readText } from '../../../sys/read.js';
import { paragraphs } from '../../../sys/text.js';
import { remove, syncDirectory } from '../../../sys/write.js';
import type { Language } from '../../../task/format/phrases.js';
import { codeOf, type Destination, ignoreRefusal, isLasting, type SlackError } from '../api.js';
import type { Slack } from '../context.js';
import type { Incoming } from '../in/incoming.js';
import { tsOfTime } from '../in/message.js';
import type { LoopStep } from '../loop.js';
import { phrases } from '../text/phrases.js';
import { escaped, inert, MESSAGE_LENGTH, split } from '../text/to-slack.js';
import { saveState, statePath, type ThreadId } from '../threads.js';

export type Post = {
  /** Two with the same key are posted once. */
  key: string;
  /** The default channel if there is none, or if the bot can no longer post there. */
  to?: Destination;
  /** Markdown, not yet escaped. */
  text: string;
  language: Language;
  /** Block Kit elements, shown under the last piece. */
  buttons?: object[];
  /** A file to go with it. */
  attachment?: string;
};

/** `ts` is its first message. `wasFound` says that an earlier try had posted it. */
type Posted = ThreadId & { ts: string; wasFound: boolean };

export const CLOCK_SKEW_MS: number = 10 * MINUTE;
const MOST_PIECES = 3;
const BAD_BLOCKS = /^(invalid_blocks(_format)?|msg_blocks_too_(long|many)|msg_too_long|invalid_arguments)$/;

/** `settle` records that the post is no longer owed. Until it has, a repeat finds it in Slack instead of posting. */
export async function post(slack: Slack, outgoing: Post, settle: (posted: Posted) => Promise<void>): Promise<void> {
  const mark = statePath(slack.workplace, 'sending', digest(outgoing.key, 24));
  const triedSince = readText(mark);
  if (!triedSince) await writeRecord(slack.workplace.queue, mark, tsOfTime(slack.api.time - CLOCK_SKEW_MS));
  const posted = await postSomewhere(slack, outgoing, triedSince).catch(async (error: unknown) => {
    if (isLasting(error)) await alertAllowed(slack, outgoing.language, error as SlackError);
    throw error;
  });
  await settle(posted);
  remove(mark);
}

async function postSomewhere(slack: Slack, outgoing: Post, triedSince: string | undefined): Promise<Posted> {
  const home = { channel: slack.settings.channel };
  try {
    return await postAt(slack, outgoing.to ?? home, outgoing, triedSince);
  } catch (error) {
    if (!outgoing.to || !isLasting(error)) throw error;
    const why = phrases[outgoing.language].notPostedIn(outgoing.to.channel, String(codeOf(error)));
    return postAt(slack, home, { ...outgoing, text: paragraphs(outgoing.text, why) }, triedSince);
  }
}

/** Someone who looks only at Slack would see nothing at all. `status` tells of it too, so this may fail. */
async function alertAllowed(slack: Slack, language: Language, { problem }: SlackError): Promise<void> {
  if (slack.alerted.has(problem.key)) return;
  slack.alerted.add(problem.key);
  const { text: cause, remedy } = problem.params;
  const text = escaped(paragraphs(`⚠️ ${phrases[language].cannotPost}`, cause, `→ ${remedy}`));
  for (const channel of slack.settings.allow)
    await slack.api.call('chat.postMessage', { channel, text }).catch(() => {});
}

/** The first piece goes to `place`, and the rest into its thread. */
async function postAt(slack: Slack, place: Destination, outgoing: Post, triedSince?: string): Promise<Posted> {
  const { api, bot } = slack;
  const { pieces, attachment } = piecesOf(outgoing, api.withoutTokens(outgoing.text));
  const id = digest(outgoing.key, 24);
  const postedAt = async (where: Destination): Promise<Map<unknown, string>> => {
    const ours = triedSince ? (await api.messages(where, triedSince)).filter(({ user }) => user === bot) : [];
    return new Map(ours.map(({ ts, metadata, files }) => [metadata?.event_payload?.id ?? files?.[0]?.name, ts]));
  };
  const send = (where: Destination, index: number): Promise<string> => {
    const buttons = index === pieces.length - 1 ? outgoing.buttons : undefined;
    return postMessage(slack, where, `${id}.${index}`, pieces[index] ?? '', buttons);
  };

  let found = await postedAt(place);
  const wasFound = found.has(`${id}.0`);
  const ts = found.get(`${id}.0`) ?? (await send(place, 0));
  const thread = { channel: place.channel, thread: place.thread ?? ts };
  if (wasFound && !place.thread && (pieces.length > 1 || attachment)) found = await postedAt(thread);
  for (let index = 1; index < pieces.length; index++) if (!found.has(`${id}.${index}`)) await send(thread, index);
  // An upload carries no metadata, so its name stands in.
  const filename = `intray-${id.slice(0, 8)}.md`;
  if (attachment && !found.has(filename) && !found.has(`${id}.file`)) {
    await api.upload(thread, filename, api.withoutTokens(attachment)).catch((error: unknown) => {
      if (!isLasting(error)) throw error;
      const why = phrases[outgoing.language].notAttached(String(codeOf(error)));
      return postMessage(slack, thread, `${id}.file`, `⚠️ ${why}`);
    });
  }
  return { ...thread, ts, wasFound };
}

function piecesOf({ attachment, language }: Post, text: string): { pieces: string[]; attachment?: string } {
  const { pieces, isWhole } = split(text, MOST_PIECES);
  if (isWhole) return { pieces, attachment };
  return { pieces: [`${pieces[0]}\n\n… ${phrases[language].attached}`], attachment: attachment ?? text };
}

async function postMessage(
  slack: Slack,
  to: Destination,
  id: string,
  text: string,
  buttons?: object[],
): Promise<string> {
  const send = (content: object): Promise<{ ts: string }> =>
    slack.api.call('chat.postMessage', {
      channel: to.channel,
      thread_ts: to.thread,
      metadata: { event_type: 'intray_post', event_payload: { id } },
      unfurl_links: false,
      unfurl_media: false,
      ...content,
    });
  const actions = { type: 'actions', elements: buttons };
  const rich = buttons
    ? { text: escaped(text).slice(0, MESSAGE_LENGTH), blocks: [{ type: 'markdown', text: inert(text) }, actions] }
    : { markdown_text: inert(text) };
  // Slack turns Markdown into blocks, and may refuse what comes of it. Plain text it always takes.
  const sent = await send(rich).catch((error: unknown) => {
    if (!BAD_BLOCKS.test(codeOf(error) ?? '')) throw error;
    const sections = (text.match(/[\s\S]{1,1500}/gu) ?? []).map((part) => ({
      type: 'section',
      text: { type: 'plain_text', text: inert(part).slice(0, 3000) },
    }));
    return send({ text: escaped(text), blocks: buttons && [...sections, actions] });
  });
  return sent.ts;
}

/** Should Slack refuse, they stay, and a press is refused instead. */
export async function removeButtons({ api }: Slack, channel: string, ts: string, markdown: string): Promise<void> {
  const text = api.withoutTokens(markdown);
  const blocks = [{ type: 'markdown', text: inert(text) }];
  await api.call('chat.update', { channel, ts, text: escaped(text), blocks }).catch(ignoreRefusal);
}

/** The first is the one that goes ahead. */
export function buttonsOf(labels: Record<string, string>, value: object): object[] {
  return Object.entries(labels).map(([action_id, text], index) => ({
    type: 'button',
    action_id,
    style: index === 0 ? 'primary' : 'danger',
    text: { type: 'plain_text', text },
    value: JSON.stringify(value),
  }));
}

// Replies and reactions that are owed. Reports and notices need no copy here: they wait in their own folders.

const reactionShape = v.object({ channel: v.string(), timestamp: v.string(), name: v.string() });
type Reaction = v.InferOutput<typeof reactionShape>;

/** The file is named after the message that it answers, which puts replies in order. */
export async function queueReply(slack: Slack, incoming: Incoming, key: string, text: string): Promise<void> {
  const { channel, thread, ts, language } = incoming;
  const outgoing: Post = { key, to: { channel, thread }, text, language };
  await saveState(slack.workplace, `replies/${ts}-${digest(key)}.json`, outgoing);
  slack.wake('replies');
}

export async function queueReaction(slack: Slack, { channel, ts }: Incoming, name: string): Promise<void> {
  await saveState(slack.workplace, `reactions/${ts}-${channel}.json`, { channel, timestamp: ts, name });
  slack.wake('reactions');
}

export function replySteps(slack: Slack): LoopStep[] {
  const directory = statePath(slack.workplace, 'replies');
  const settle = (file: string): Promise<void> => {
    remove(file);
    return syncDirectory(directory);
  };
  const replies = readRecords<Post>(directory, '', v.object({ key: v.string(), text: v.string() }));
  return replies.map(({ file, ...outgoing }) => ({ key: file, run: () => post(slack, outgoing, () => settle(file)) }));
}

export function reactionSteps({ api, log, workplace }: Slack): LoopStep[] {
  const reactions = readRecords<Reaction>(statePath(workplace, 'reactions'), '', reactionShape);
  return reactions.map(({ file, ...reaction }) => ({
    key: file,
    async run() {
      await api.call('reactions.add', reaction).catch((error: Error) => {
        ignoreRefusal(error);
        if (codeOf(error) !== 'already_reacted' && codeOf(error) !== 'message_not_found') log.warn(error.message);
      });
      remove(file);
    },
  }));
}
