// A Markdown file cut at its frontmatter fences. Joining the parts gives back every byte.
import { BadFile } from '../../sys/errors.js';
import { decodeUtf8 } from '../../sys/text.js';

export type Document = {
  /** The byte-order mark, leading blank lines and the opening fence. */
  opening: string;
  frontmatter: string;
  /** Empty when the file has no frontmatter. */
  closing: string;
  body: string;
  eol: '\n' | '\r\n';
};

const FENCE = '[-－]{3,}';
const OPENING = new RegExp(`^\\s*${FENCE}(?:[ \\t]*(?:front ?matter|ya?ml)[ \\t]*-*)?[ \\t\\u3000]*(?:\\r?\\n|$)`, 'i');
const CLOSING = new RegExp(`(?<=^|\\n)(?:${FENCE}|\\.\\.\\.)[ \\t\\u3000]*(?:\\r?\\n|$)`);
const OTHER_LANGUAGE = /^\s*(?:---(?:[a-z]+|[ \t]+(?:js|javascript|json|toml|coffee))|\+\+\+)[ \t]*\r?\n/i;

export function decodeDocument(bytes: Uint8Array): Document {
  return splitDocument(decodeText(bytes));
}

export function decodeText(bytes: Uint8Array): string {
  const text = decodeUtf8(bytes);
  if (text === undefined) throw new BadFile('It is not UTF-8 text (Shift_JIS or UTF-16, perhaps). Save it as UTF-8.');
  return text;
}

export function splitDocument(text: string): Document {
  if (OTHER_LANGUAGE.test(text))
    throw new BadFile('Only YAML frontmatter is allowed. Open it with a plain "---" line.');
  if (/^\s*-{3,}\r(?!\n)/.test(text))
    throw new BadFile('Its lines end in a bare CR. Save it with LF or CRLF line ends.');
  const eol = text[text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n';
  const opening = OPENING.exec(text)?.[0];
  if (opening === undefined) {
    const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
    return { opening: mark, frontmatter: '', closing: '', body: text.slice(mark.length), eol };
  }
  const rest = text.slice(opening.length);
  const closing = CLOSING.exec(rest);
  if (!closing) throw new BadFile('The frontmatter is not closed. Add a "---" line after its last key.');
  const body = rest.slice(closing.index + closing[0].length);
  return { opening, frontmatter: rest.slice(0, closing.index), closing: closing[0], body, eol };
}

export function joinDocument({ opening, frontmatter, closing, body, eol }: Document): string {
  if (!closing && frontmatter) return `${opening}---${eol}${frontmatter}---${eol}${body}`;
  return opening + frontmatter + closing + (closing && body && !closing.endsWith('\n') ? eol : '') + body;
}

export const MAX_TASK_BYTES: number = 4 * 1024 * 1024;
export const MAX_FRONTMATTER_BYTES: number = 64 * 1024;

/** Room above the limits for what intray itself adds, so that an accepted task always stays readable. */
export const OWN_ADDITIONS_BYTES: number = 256 * 1024;

/** How much of one task's report is copied into another task. */
export const MAX_QUOTED_REPORT_BYTES: number = 32 * 1024;
