// An agent's text as Slack messages.
import { finished } from '../../../task/format/markdown.js';

/** Slack advises under 4,000 characters, and refuses a longer edit. The rest is room to reopen a code block. */
export const MESSAGE_LENGTH = 3500;

/** For Markdown. Only what Slack would act on is escaped, so that `Array<string>` and quotations still read well. */
export function inert(markdown: string): string {
  return markdown
    .replaceAll(/<(?=[!@#]|[a-z][a-z0-9+.-]{0,30}:)([^<>\n]*>)?/gi, (token) =>
      token.replace('<', '&lt;').replace('>', '&gt;'),
    )
    .replaceAll(/@(?=(channel|here|everyone)\b)/gi, '@\u200b');
}

/** For the `text` field. */
export function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Up to `most` pieces, cut at line ends where it can. A code block is closed at a cut, and opened again after it. */
export function split(text: string, most: number): { pieces: string[]; isWhole: boolean } {
  const pieces: string[] = [];
  let [rest, reopening] = [text, ''];
  while (rest !== '' && pieces.length < most) {
    const end = cutOf(rest);
    const piece = reopening + rest.slice(0, end).replace(/\n?$/, '\n');
    const closed = finished(piece, '\n');
    if (closed.trim()) pieces.push(closed.trimEnd());
    [rest, reopening] = [rest.slice(end), closed.slice(piece.length).slice(-20)];
  }
  return { pieces, isWhole: rest === '' };
}

function cutOf(text: string): number {
  if (text.length <= MESSAGE_LENGTH) return text.length;
  const start = text.slice(0, MESSAGE_LENGTH);
  const boundary = ['\n\n', '\n', '。', ' ']
    .map((mark) => start.lastIndexOf(mark) + mark.length)
    .find((end) => end > MESSAGE_LENGTH / 2);
  return boundary ?? (/[\ud800-\udbff]$/.test(start) ? MESSAGE_LENGTH - 1 : MESSAGE_LENGTH);
}

export function quoted(text: string): string {
  return text.replaceAll(/^/gm, '> ');
}
