// Everything that one message holds, wherever its client or app has put it.
import { type Block, markupOfBlock, ORNAMENTS } from '../text/blocks.js';
import { paragraphs } from '../text/views.js';
import type { Attachment, SlackFile, SlackMessage } from './message.js';

export type Content = {
  /** What its author wrote, in Slack's markup. */
  markup: string;
  files: SlackFile[];
  /** The messages that it forwards, or shows as the preview of a link. */
  shared: Shared[];
  /** The types of its blocks that could not be put into words. */
  unreadable: string[];
};

export type Shared = SlackMessage & { channel?: string };

/** Slack ends a message with this when an app sends it for a person. */
const SENT_USING = /\s*\*Sent using\* <@[^<>]+>\s*$/;

export function contentOf(message: SlackMessage): Content {
  const { text = '', attachments = [], files = [] } = message;
  const own = attachments.filter((attachment) => !isShared(attachment) && !isPreview(attachment));
  const blocks = [message, ...own].flatMap(({ blocks = [] }) => blocks);
  const mayBeByApp = Boolean(message.bot_id ?? message.app_id ?? message.username);
  return {
    markup: paragraphs(
      merged(text.replace(SENT_USING, ''), message.blocks ?? []),
      // A person's own client attaches words only as blocks, such as a pasted table.
      ...own.map((attachment) => merged(mayBeByApp ? wordsIn(attachment) : '', attachment.blocks ?? [])),
    ),
    files: [...files, ...own.flatMap(({ files = [] }) => files)],
    shared: attachments.filter(isShared).map(asMessage),
    unreadable: blocks.flatMap((block) =>
      ORNAMENTS.includes(block.type ?? '') || block.type === 'rich_text' || markupOfBlock(block)
        ? []
        : String(block.type),
    ),
  };
}

const isShared = (it: Attachment): boolean => Boolean(it.is_share || it.is_msg_unfurl || it.is_reply_unfurl);

/** Of a web page, whose address is in the message. */
const isPreview = (it: Attachment): boolean => Boolean(it.from_url || it.original_url || it.is_app_unfurl);

/** From a person's client, `text` says all that the blocks do. From an app it may be a summary, or missing. */
function merged(text: string, blocks: Block[]): string {
  const parts = blocks.map((block) => markupOfBlock(block).replace(SENT_USING, '')).filter(Boolean);
  const more = parts.filter((part) => !says(text, part));
  if (more.length === 0) return text;
  return says(parts.join('\n'), text) ? paragraphs(...parts) : paragraphs(text, ...more);
}

/** Compares words only, since the two forms differ in their marks and in how they number a list. */
function says(whole: string, part: string): boolean {
  const words = part.replaceAll(/^ *\w{1,3}\. /gm, '').match(/[\p{L}\p{N}]+/gu) ?? [];
  return (whole !== '' || part === '') && words.every((word) => whole.includes(word));
}

function wordsIn(attachment: Attachment): string {
  const { pretext, title, title_link, text, fields = [], image_url, footer, fallback, blocks } = attachment;
  const heading = title && title_link ? `<${title_link}|${title}>` : title;
  const pairs = fields.map((field) => [field.title, field.value].filter(Boolean).join(': '));
  const words = [pretext, heading, text, ...pairs, image_url, footer].filter(Boolean).join('\n');
  return words || (blocks ? '' : (fallback ?? ''));
}

function asMessage(shared: Attachment): Shared {
  const { message_blocks: [original] = [], blocks = [], attachments = [] } = shared;
  return {
    ts: String(shared.ts ?? ''),
    channel: shared.channel_id,
    user: shared.author_id,
    username: shared.author_name ?? shared.author_subname,
    text: wordsIn({ ...shared, footer: undefined, fallback: original ? undefined : shared.fallback }),
    blocks: [...(original?.message?.blocks ?? []), ...blocks],
    attachments: [...(original?.message?.attachments ?? []), ...attachments],
    files: shared.files,
  };
}
