// The parts of Slack's payloads that are read here.
import { paragraphs } from '../../../sys/text.js';
import { type Block, markupOfBlock, WORDLESS_BLOCKS } from '../text/from-slack.js';

export type SlackFile = {
  id: string;
  name?: string;
  size?: number;
  url_private?: string;
  url_private_download?: string;
  /** `check_file_info` when the rest has to be asked for, as in a channel shared with another organisation. */
  file_access?: string;
};

/** A forwarded message, a pasted table, the preview of a link, or what an app has to say. */
type Attachment = Partial<
  Record<'is_share' | 'is_msg_unfurl' | 'is_reply_unfurl' | 'is_app_unfurl', boolean> &
    Record<'from_url' | 'original_url' | 'channel_id' | 'ts' | 'author_id' | 'author_name' | 'author_subname', string> &
    Record<'pretext' | 'title' | 'title_link' | 'text' | 'image_url' | 'footer' | 'fallback', string>
> & {
  fields?: { title?: string; value?: string }[];
  blocks?: Block[];
  message_blocks?: { message?: Pick<SlackMessage, 'blocks' | 'attachments'> }[];
  attachments?: Attachment[];
  files?: SlackFile[];
};

export type SlackMessage = {
  ts: string;
  thread_ts?: string;
  user?: string;
  username?: string;
  user_profile?: { real_name?: string; name?: string };
  /** These are also set on what an app sends in a person's name. */
  bot_id?: string;
  app_id?: string;
  bot_profile?: { name?: string };
  subtype?: string;
  text?: string;
  files?: SlackFile[];
  attachments?: Attachment[];
  edited?: { ts: string };
  latest_reply?: string;
  metadata?: { event_payload?: { id?: string } };
  blocks?: Block[];
};

export type Envelope = {
  type?: string;
  event?: SlackMessage & { type: string; channel?: string; message?: SlackMessage };
  user?: { id: string };
  channel?: { id: string };
  message?: SlackMessage;
  actions?: { action_id: string; value?: string; action_ts: string }[];
};

const BY_MEMBERS = [undefined, 'thread_broadcast', 'file_share', 'me_message'];

/** Another app's bot passes too, with a member ID of its own, which is not on the allow list. */
export function isByMember(message: SlackMessage): message is SlackMessage & { user: string } {
  return message.user !== undefined && BY_MEMBERS.includes(message.subtype);
}

/** Not one of Slack's own lines, such as that someone has joined. */
export const hasWords = ({ subtype = '' }: SlackMessage): boolean =>
  !/^(channel_|group_|(un)?pinned_|tombstone)/.test(subtype);

/** Slack names a message by its time, in seconds with six decimals. As a number it would lose its zeros. */
export const timeOfTs = (ts: string): number => Number(ts) * 1000;
export const tsOfTime = (time: number): string => (time / 1000).toFixed(6);

export const isDirect = (channel: string): boolean => channel.startsWith('D');

export type MessageContent = {
  /** What its author wrote, in Slack's markup. */
  markup: string;
  files: SlackFile[];
  /** The messages that it forwards, or shows as the preview of a link. */
  shared: SharedMessage[];
  /** The types of its blocks that could not be put into words. */
  unreadable: string[];
};

export type SharedMessage = SlackMessage & { channel?: string };

/** Slack ends a message with this when an app sends it for a person. */
const SENT_USING = /\s*\*Sent using\* <@[^<>]+>\s*$/;

/** Everything that one message holds, wherever its client or app has put it. */
export function contentOf(message: SlackMessage): MessageContent {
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
      WORDLESS_BLOCKS.includes(block.type ?? '') || block.type === 'rich_text' || markupOfBlock(block)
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

function asMessage(shared: Attachment): SharedMessage {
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
