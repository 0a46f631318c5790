// Finds conditions that stand in a request's text, where nothing reads them, and tells them from mere quotations.

import { BadFile } from '../sys/errors.js';
import { oneLine } from '../sys/text.js';
import { parseDuration } from '../sys/units.js';
import { type Condition, conditionNamedBy, isPleaForApproval, meansNo, meansYes } from './conditions.js';
import { ownTextOf } from './format/body.js';
import type { Document } from './format/document.js';
import { canonicalKey, indentOf, parseKeyLine, splitComment } from './format/yaml-lines.js';
import { type Header, KEYS_FOR_PEOPLE } from './header.js';

export type Misplaced = { condition: Condition; line: string };

/** A code block, or lines that no blank line parts. It is `quoted` if the text above presents it as an example. */
type Block = { lines: string[]; quoted: boolean };

/** Also the dashes that word processors and Japanese keyboards give. */
const DASHES = /[-‐-―−─━ー=_*+]/.source;
const RULE = new RegExp(`^(?:${DASHES}|[\\s.])+$`);
const AROUND_KEYS = new RegExp(`^${DASHES}{2,} *| ${DASHES}{2,}$|\\*\\*|[\\u200b-\\u200d\\u2060\\ufeff]`, 'g');
const LONGEST_KEY_LINE = 1000;
/** What a person may add to a yes, as in "required (by finance)." */
const REMARK = /(?:です)? ?(?:\(.*\)|(?:before|by|from) .*)?[.。!]?$/;
/** In prose these tell when something else happens: the job in a bug report, or the event in a notice. */
const TIME_LABEL = /^(?:(?:start|run) (?:at|on)|earliest|(?:開始|実行)(?:日時|時刻))$/i;

export function refuseMisplacedConditions({ body, closing }: Document, header: Header): void {
  const found = misplacedConditions(body, closing !== '').find(({ condition }) => header[condition] === undefined);
  if (!found) return;
  throw new BadFile(
    `"${found.line}" is not in the frontmatter, so it would not hold the task. Put "${found.condition}:" between ` +
      'two "---" lines at the very top, with nothing above them. If it is only an example, begin its line with ">".',
  );
}

export function misplacedConditions(body: string, hasFrontmatter: boolean): Misplaced[] {
  return blocksOf(ownTextOf(body)).flatMap(({ lines, quoted }) => {
    const isFenced = lines.some((line) => RULE.test(line));
    const isHeader =
      RULE.test(lines[0] ?? '') || lines.some((line) => canonicalKey(parseKeyLine(line)?.key ?? '') === 'assignee');
    // With no header of its own, a file that quotes a whole one was most likely pasted from a chat.
    if (quoted && (hasFrontmatter || !isFenced || !isHeader)) return [];
    return lines.flatMap((line, index) =>
      entriesOn(line).flatMap((entry) => {
        const condition = conditionOf(entry, lines[index + 1] ?? '', isHeader);
        return condition ? { condition, line: oneLine(entry, 80) } : [];
      }),
    );
  });
}

function blocksOf(text: string): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  let fence: string | undefined;
  let [hasProse, isIntroduced, isInComment] = [false, false, false];
  for (const whole of text.split(/\r\n?|\n/)) {
    let line = whole.slice(0, LONGEST_KEY_LINE).normalize('NFKC').trimEnd();
    if (fence) {
      if (line.trim().startsWith(fence)) [fence, open] = [undefined, undefined];
      else open?.lines.push(line);
      continue;
    }
    if (isInComment || /^\s*<!--/.test(line)) {
      isInComment = !whole.includes('-->');
      line = isInComment
        ? ''
        : whole
            .slice(whole.indexOf('-->') + 3)
            .slice(0, LONGEST_KEY_LINE)
            .trim();
    }
    fence = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (line === '' || /^#{1,6}(?:\s|[^ -~])/.test(line)) {
      open = undefined;
      continue;
    }
    if (fence || !open) {
      open = { lines: [], quoted: isIntroduced || (hasProse && (!!fence || indentOf(line) >= 4)) };
      blocks.push(open);
      isIntroduced = false;
    }
    if (fence) continue;
    // At the very top, a list is a header of sorts. Further down it is the request's own matter.
    const isListed = /^\s*[-*] /.test(line) && !RULE.test(line);
    open.lines.push(isListed && !hasProse ? line.replace(/[-*] /, '') : line);
    if (!isListed && !RULE.test(line)) hasProse = true;
    if (introduces(line)) [isIntroduced, open] = [true, undefined];
  }
  return blocks;
}

/** "The docs say:" does, and a key such as "verify:" does not. */
function introduces(line: string): boolean {
  if (!line.endsWith(':')) return false;
  const key = line.slice(0, -1).trim();
  return !/^[a-z_-]+$/.test(key) && !KEYS_FOR_PEOPLE.includes(canonicalKey(key)) && !conditionNamedBy(key);
}

function entriesOn(line: string): string[] {
  const bare = line.trim().replaceAll(AROUND_KEYS, '');
  return bare.startsWith('{') ? bare.split(/[{},]/) : [bare.replace(/,$/, '')];
}

/** The value must fit the key too: "After: 200 ms" and "Approval: the form is broken" are only prose. */
function conditionOf(entry: string, nextLine: string, isInHeader: boolean): Condition | undefined {
  const parsed = parseKeyLine(entry);
  if (!parsed)
    return /^[^-:][^:]{0,40}$/.test(entry) && isPleaForApproval(entry.replace(/[.。!]$/, '')) ? 'approval' : undefined;
  const condition = conditionNamedBy(parsed.key);
  if (!condition) return undefined;
  const typed = splitComment(parsed.value, false)[0] || (/^\s*- (.*)/.exec(nextLine)?.[1] ?? '');
  const value = typed.replaceAll(/["'“”[\]]/g, '').trim();
  if (condition === 'approval') {
    const isAsked = isInHeader ? !meansNo(value) : meansYes(value.replace(REMARK, ''));
    return isAsked ? condition : undefined;
  }
  if (!isInHeader && TIME_LABEL.test(parsed.key)) return undefined;
  const isId = /^\d{4}-\d\d-\d\d-\d{6}/.test(value);
  if (condition === 'after') return isId || (isInHeader && /^\w*\d[\w-]*(?:,|$)/.test(value)) ? condition : undefined;
  const isTime = /^\d{1,4}[-/.年]\d/.test(value) || parseDuration(value) !== undefined;
  return isTime || (isInHeader && value !== '') ? condition : undefined;
}
