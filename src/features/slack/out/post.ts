// Posts at least once, and all but never twice. A mark is saved before each post; where there is one
// already, the post may have arrived, so its metadata is looked for first.
import { writeRecord } from '../../../queue/records.js';
import { MINUTE } from '../../../sys/clock.js';
import { digest } from '../../../sys/random.js';
import { readText } from '../../../sys/read.js';
import { remove } from '../../../sys/write.js';
import type { Language } from '../../../task/format/phrases.js';
import { codeOf, isLasting, type Place, type SlackError } from '../api.js';
import { type Line, statePath, tsOfTime } from '../line.js';
import { phrases } from '../text/phrases.js';
import { escaped, inert, MESSAGE_LENGTH, split } from '../text/to-slack.js';
import { paragraphs } from '../text/views.js';
import type { ThreadPlace } from '../threads.js';

export type Letter = {
  /** The same key is the same letter. */
  key: string;
  /** The default channel if there is none, or if the bot can no longer post there. */
  to?: Place;
  /** Markdown, not yet escaped. */
  text: string;
  language: Language;
  /** Block Kit elements, shown under the last piece. */
  buttons?: object[];
  /** A file to go with it. */
  attachment?: string;
};

/** `ts` is its first message. `wasFound` says that an earlier try had posted it. */
export type Posted = ThreadPlace & { ts: string; wasFound: boolean };

export const CLOCK_SKEW_MS: number = 10 * MINUTE;
const MOST_PIECES = 3;
const BAD_BLOCKS = /^(invalid_blocks(_format)?|msg_blocks_too_(long|many)|msg_too_long|invalid_arguments)$/;

/** `settle` records that the letter is no longer owed. Until it has, a repeat finds the letter instead of posting. */
export async function post(line: Line, letter: Letter, settle: (posted: Posted) => Promise<void>): Promise<void> {
  const { layout, queue } = line.workplace;
  const mark = statePath(layout, 'sending', digest(letter.key, 24));
  const triedSince = readText(mark);
  if (!triedSince) await writeRecord(queue, mark, tsOfTime(Date.now() - CLOCK_SKEW_MS));
  const posted = await postSomewhere(line, letter, triedSince).catch(async (error: unknown) => {
    if (isLasting(error)) await alertAllowed(line, letter.language, error as SlackError);
    throw error;
  });
  await settle(posted);
  remove(mark);
}

async function postSomewhere(line: Line, letter: Letter, triedSince: string | undefined): Promise<Posted> {
  const home = { channel: line.settings.channel };
  try {
    return await postAt(line, letter.to ?? home, letter, triedSince);
  } catch (error) {
    if (!letter.to || !isLasting(error)) throw error;
    const why = phrases[letter.language].notPostedIn(letter.to.channel, String(codeOf(error)));
    return postAt(line, home, { ...letter, text: paragraphs(letter.text, why) }, triedSince);
  }
}

/** Someone who looks only at Slack would see nothing at all. `status` tells of it too, so this may fail. */
async function alertAllowed(line: Line, language: Language, { problem }: SlackError): Promise<void> {
  if (line.alerted.has(problem.text)) return;
  line.alerted.add(problem.text);
  const text = escaped(paragraphs(`⚠️ ${phrases[language].cannotPost}`, problem.text, `→ ${problem.remedy}`));
  for (const channel of line.settings.allow) await line.api.call('chat.postMessage', { channel, text }).catch(() => {});
}

/** The first piece goes to `place`, and the rest into its thread. */
async function postAt(line: Line, place: Place, letter: Letter, triedSince: string | undefined): Promise<Posted> {
  const { api, bot } = line;
  const { pieces, attachment } = piecesOf(letter, api.withoutTokens(letter.text));
  const id = digest(letter.key, 24);
  const postedAt = async (where: Place): Promise<Map<unknown, string>> => {
    const ours = triedSince ? (await api.messages(where, triedSince)).filter(({ user }) => user === bot) : [];
    return new Map(ours.map(({ ts, metadata, files }) => [metadata?.event_payload?.id ?? files?.[0]?.name, ts]));
  };
  const send = (where: Place, index: number): Promise<string> => {
    const buttons = index === pieces.length - 1 ? letter.buttons : undefined;
    return postMessage(line, where, `${id}.${index}`, pieces[index] ?? '', buttons);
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
      return postMessage(
        line,
        thread,
        `${id}.file`,
        `⚠️ ${phrases[letter.language].notAttached(String(codeOf(error)))}`,
      );
    });
  }
  return { ...thread, ts, wasFound };
}

function piecesOf({ attachment, language }: Letter, text: string): { pieces: string[]; attachment?: string } {
  const { pieces, isWhole } = split(text, MOST_PIECES);
  if (isWhole) return { pieces, attachment };
  return { pieces: [`${pieces[0]}\n\n… ${phrases[language].attached}`], attachment: attachment ?? text };
}

async function postMessage({ api }: Line, place: Place, id: string, text: string, buttons?: object[]): Promise<string> {
  const send = (content: object): Promise<{ ts: string }> =>
    api.call('chat.postMessage', {
      channel: place.channel,
      thread_ts: place.thread,
      metadata: { event_type: 'intray_post', event_payload: { id } },
      unfurl_links: false,
      unfurl_media: false,
      ...content,
    });
  const withButtons = (...blocks: object[]): object => ({
    blocks: [...blocks, { type: 'actions', elements: buttons }],
  });
  const rich = buttons
    ? { text: escaped(text).slice(0, MESSAGE_LENGTH), ...withButtons({ type: 'markdown', text: inert(text) }) }
    : { markdown_text: inert(text) };
  // Slack turns Markdown into blocks, and may refuse what comes of it. Plain text it always takes.
  const sent = await send(rich).catch((error: unknown) => {
    if (!BAD_BLOCKS.test(codeOf(error) ?? '')) throw error;
    const sections = (text.match(/[\s\S]{1,1500}/gu) ?? []).map((part) => ({
      type: 'section',
      text: { type: 'plain_text', text: inert(part).slice(0, 3000) },
    }));
    return send({ text: escaped(text), ...(buttons && withButtons(...sections)) });
  });
  return sent.ts;
}
