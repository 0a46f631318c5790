// What a task is given for a message: its words, the messages that it points to, and the paths of their files.
import path from 'node:path';
import { cutToBytes } from '../../../sys/text.js';
import { writeDurably } from '../../../sys/write.js';
import type { Line } from '../line.js';
import { queueReply } from '../out/outbox.js';
import { markdownOf } from '../text/from-slack.js';
import { phrases } from '../text/phrases.js';
import { quoted } from '../text/to-slack.js';
import { paragraphs } from '../text/views.js';
import { folderFor, linkedFilesIn, saveFiles } from './attachments.js';
import { authorFinder } from './authors.js';
import { contentOf } from './content.js';
import type { Heard } from './heard.js';
import type { SlackFile } from './message.js';
import { type Pointed, pointedToBy } from './pointed.js';

/** Every byte is paid for in tokens, on each run. What does not fit goes into a file. */
const QUOTED_BYTES = { each: 8 * 1024, all: 24 * 1024 };
const MOST_QUOTED_FILES = 10;

type Quote = { heading: string; text: string; files: SlackFile[]; unreadable: string[]; isMain: boolean };

/** `gist` is the first of its words, or of those that it quotes. */
export type WholeText = { text: string; gist: string | undefined };

/** Whatever cannot be had is named in the text, and to the person. */
export async function wholeTextOf(line: Line, heard: Heard): Promise<WholeText> {
  const { channel, thread, ts, language } = heard;
  const words = phrases[language];
  const { pointed, unread, untaken } = await pointedToBy(line, heard);
  const quotes = await quotesOf(line, heard, pointed);
  const byWeight = [...quotes.filter(({ isMain }) => isMain), ...quotes.filter(({ isMain }) => !isMain).reverse()];

  const kept = fitted(byWeight);
  const isCut = quotes.some((quote) => kept.get(quote) !== quote.text);
  const rest = path.join(folderFor(line, heard), 'messages.md');
  if (isCut) await writeDurably(rest, `${paragraphs(...quotes.map((quote) => shown(quote, quote.text)))}\n`);

  const quotedFiles = byWeight.flatMap(({ files }) => files);
  const wanted = [...heard.files, ...linkedFilesIn(heard.text), ...quotedFiles.slice(0, MOST_QUOTED_FILES)];
  const { saved, failures } = await saveFiles(line, heard, wanted);
  const unreadable = [...new Set([heard, ...quotes].flatMap(({ unreadable }) => unreadable))];
  const lacking = [
    ...unread,
    ...unreadable.map(words.blockNotRead),
    ...failures,
    ...(quotedFiles.length > MOST_QUOTED_FILES ? [words.filesLeftOut(quotedFiles.length - MOST_QUOTED_FILES)] : []),
  ];
  const remarks = paragraphs(
    ...lacking.map((it) => `⚠️ ${it}`),
    isCut && words.quotesCut,
    !!untaken && words.notQuoted(untaken),
  );
  if (remarks)
    await queueReply(line, ts, { key: `${heard.key}.unread`, to: { channel, thread }, language, text: remarks });

  const list = (heading: string, items: string[]): string | false =>
    items.length > 0 && [heading, ...items.map((item) => `- ${item}`)].join('\n');
  const text = paragraphs(
    heard.text,
    quotes.length > 0 && words.quotes,
    ...quotes.map((quote) => kept.has(quote) && shown(quote, kept.get(quote) ?? '')),
    isCut && words.allQuotesIn(rest),
    list(words.attachments, saved),
    list(words.notRead, lacking),
  );
  const lines = [heard, ...byWeight].flatMap((it) => it.text.split('\n'));
  return { text, gist: lines.find((it) => /[\p{L}\p{N}]/u.test(it)) };
}

async function quotesOf({ api, bot }: Line, heard: Heard, pointed: Pointed[]): Promise<Quote[]> {
  const authorOf = authorFinder(api);
  const quotes: Quote[] = [];
  for (const { message, isMain } of pointed) {
    const { markup, files, unreadable } = contentOf(message);
    const names = files.map(({ name, id }) => `📎 ${name ?? id}`).join('\n');
    const text = api.withoutTokens(paragraphs(markdownOf(markup, bot), names));
    quotes.push({ heading: phrases[heard.language].wrote(await authorOf(message)), text, files, unreadable, isMain });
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
