// From Slack's blocks to its markup, and from that to plain Markdown.
import { escaped } from './to-slack.js';

const CODE = /(```[\s\S]*?```|`[^`\n]+`)/;
const TOKEN = /<([^<>|]+)(?:\|([^<>]*))?>/g;
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

export function mentions(text: string, bot: string): boolean {
  return text.includes(`<@${bot}>`) || text.includes(`<@${bot}|`);
}

/** The mention of `bot` is left out: it is the address, not the request. */
export function markdownOf(text: string, bot: string): string {
  const pieces = text
    .replaceAll('\0', '')
    .replaceAll(new RegExp(`<@${bot}(\\|[^<>]*)?>[:,、]?[ \u3000]?`, 'g'), '')
    .split(CODE);
  return pieces
    .map((piece, index) => (index % 2 === 0 ? prose(piece) : code(piece, pieces[index - 1], pieces[index + 1])))
    .join('')
    .replaceAll(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity)
    .trim();
}

function prose(text: string): string {
  return text
    .replaceAll(/(?<=^|[\s(（「、。_~])\*(?=\S)([^*\n]+)(?<=\S)\*(?=$|[\s.,:;!?)）」、。_~])/g, '**$1**')
    .replaceAll(/(?<=^|[\s(（「、。_*])~(?=[^\s/])([^~\n]+)(?<=\S)~(?=$|[\s.,:;!?)）」、。_*])/g, '~~$1~~')
    .replaceAll(/^( *)[•◦▪]\ufe0e? /gm, '$1- ')
    .replaceAll(TOKEN, (_, target: string, label?: string) => token(target, label, true));
}

/** Markdown wants a fence on a line of its own, and Slack does not. */
function code(text: string, before: string = '', after: string = ''): string {
  const plain = text.replaceAll(TOKEN, (_, target: string, label?: string) => token(target, label, false));
  if (!text.startsWith('```')) return plain;
  const lines = plain.slice(3, -3).replace(/^\n/, '').replace(/\n$/, '');
  return `${before.endsWith('\n') ? '' : '\n'}\`\`\`\n${lines}\n\`\`\`${after.startsWith('\n') ? '' : '\n'}`;
}

function token(target: string, label: string | undefined, mayLink: boolean): string {
  if (/^[@#]/.test(target)) return label ? target[0] + label : target;
  if (target.startsWith('!'))
    return /^!(here|channel|everyone)$/.test(target) || !label ? `@${target.slice(1)}` : label;
  // Slack makes a link of anything that looks like an address, a file name such as main.py included.
  const wasTyped = label === target || label === target.replace(/^(https?:\/\/|mailto:|tel:)/, '');
  if (!label) return target;
  return wasTyped || !mayLink ? label : `[${label}](${target})`;
}

/** A block, or any element in one. Slack keeps adding kinds, so nothing but `type` is relied on. */
export type Block = { type?: string; [field: string]: unknown };

/** The kinds of block that hold no words. */
export const WORDLESS_BLOCKS: string[] = ['divider', 'actions', 'context_actions', 'button', 'overflow'];

/** Where the kinds that have no rule below keep their words, in reading order. */
const WORDY_FIELDS = [
  ...['title', 'rich_text_title', 'subtitle', 'label', 'caption', 'text', 'body', 'description', 'details', 'output'],
  ...['fields', 'elements', 'child_blocks', 'tasks', 'accessory', 'fallback', 'url', 'video_url'],
];

const wordsOf = (value: unknown): string => (typeof value === 'string' ? escaped(value) : '');
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const inline = ({ elements }: Block): string => listOf(elements).map(markupOfBlock).join('');
const link = (url: unknown, label: unknown): string =>
  url ? `<${wordsOf(url).replaceAll('|', '%7C')}${label ? `|${wordsOf(label)}` : ''}>` : wordsOf(label);
const linked = ({ url, text }: Block): string => link(url, text);

const rules: Record<string, (block: Block) => string> = {
  mrkdwn: ({ text }) => String(text ?? ''),
  markdown: ({ text }) => wordsOf(text).replaceAll(/&lt;([@#!][\w^|]+)&gt;/g, '<$1>'),
  text: styled,
  raw_number: ({ text, value }) => wordsOf(String(text ?? value ?? '')),
  emoji: ({ name }) => `:${name}:`,
  color: ({ value }) => wordsOf(value),
  user: ({ user_id }) => `<@${user_id}>`,
  channel: ({ channel_id }) => `<#${channel_id}>`,
  usergroup: ({ usergroup_id }) => `<!subteam^${usergroup_id}>`,
  broadcast: ({ range }) => `<!${range}>`,
  date: ({ fallback, timestamp }) => wordsOf(fallback) || (new Date(Number(timestamp) * 1000).toJSON() ?? ''),
  link: linked,
  attachment_mention: linked,
  work_object_mention: linked,
  workflow_mention: linked,
  message_mention: ({ url, text, channel_id, message_ts, thread_ts = message_ts }) =>
    link(
      url ?? `https://slack.com/archives/${channel_id}/p${String(message_ts).replace('.', '')}?thread_ts=${thread_ts}`,
      text,
    ),
  image: ({ image_url, slack_file, alt_text }) => link(image_url ?? (slack_file as Block | undefined)?.url, alt_text),
  rich_text_section: (block) => inline(block).replace(/\n$/, ''),
  rich_text_quote: (block) => inline(block).replaceAll(/^/gm, '&gt; '),
  rich_text_preformatted: (block) => `\`\`\`${inline(block)}\`\`\``,
  rich_text_list: ({ elements, style, indent, offset }) =>
    listOf(elements)
      .map((item, index) => {
        const marker = style === 'ordered' ? `${(Number(offset) || 0) + index + 1}.` : '•';
        return `${'    '.repeat(Math.min(Number(indent) || 0, 8))}${marker} ${markupOfBlock(item)}`;
      })
      .join('\n'),
  table,
  data_table: table,
};

/** A block as Slack's markup, the form in which a message's `text` comes. Empty for one with nothing in it that can be read. */
export function markupOfBlock(value: unknown): string {
  if (Array.isArray(value)) return value.map(markupOfBlock).filter(Boolean).join('\n');
  if (typeof value !== 'object' || value === null) return wordsOf(value);
  const block = value as Block;
  const { type = '' } = block;
  if (WORDLESS_BLOCKS.includes(type)) return '';
  const rule = Object.hasOwn(rules, type) ? rules[type] : undefined;
  return rule ? rule(block) : markupOfBlock(WORDY_FIELDS.map((field) => block[field]));
}

function styled({ text, style }: Block): string {
  const { code, bold, strike } = (style ?? {}) as Record<string, boolean>;
  const mark = code ? '`' : strike ? '~' : bold ? '*' : '';
  return wordsOf(text).replaceAll(/\S(?:.*\S)?/g, (words) => mark + words + mark);
}

function table({ rows, caption }: Block): string {
  const cell = (value: unknown): string =>
    markupOfBlock(value)
      .replaceAll(/<[^<>]*>|\|/g, (found) => (found === '|' ? '\\|' : found))
      .replaceAll('\n', '&lt;br&gt;');
  const cells = listOf(rows).map((row) => listOf(row).map(cell));
  const width = Math.max(0, ...cells.map((row) => row.length));
  const line = (row: string[], filler: string = ''): string =>
    `| ${Array.from({ length: width }, (_, index) => row[index] ?? filler).join(' | ')} |`;
  const [head = [], ...body] = cells;
  const lines = width > 0 ? [line(head), line([], '---'), ...body.map((row) => line(row))] : [];
  return [wordsOf(caption), lines.join('\n')].filter(Boolean).join('\n\n');
}
