// The other names that people give to `approval`, `not_before` and `after`. Ignoring one would run a task too soon.
import { BadFile } from '../sys/errors.js';
import { isMisspellingOf, oneLine } from '../sys/text.js';
import { parseDuration } from '../sys/units.js';
import { ownTextOf } from './format/body.js';
import type { Document } from './format/document.js';
import { plain } from './format/values.js';
import { canonicalKey, indentOf, parseKeyLine, splitComment } from './format/yaml-lines.js';
import type { Data } from './format/yaml-read.js';
import { type Header, headerSchema, KEYS_FOR_PEOPLE } from './header.js';

/** The keys that keep a task from starting. */
type Condition = 'approval' | 'not_before' | 'after';

const QUALIFIERS =
  /^(?:needs?|require[sd]?|a?wait(?:s|ing)?|hold|for|pending|ask|get|must|is|my|manual|human|owner|user)+|(?:is|required?|needed|necessary|pending|first|gate)+$/g;
const APPROVAL = /^(?:approvals?|approve|要?(?:事前)?(?:承認|決裁)(?:が?必要(?:です)?|必須|要否|要|待ち)?)$/;
const HOLD = /^(?:(?:is)?(?:on)?hold|held|paused|donot(?:run|start)|保留中?)$/;
const NOT_BEFORE =
  /^(?:notbefore|notuntil|(?:start|run)at|starton|(?:hold|wait|delay|defer)until|earliest(?:start)?|(?:開始|実行)(?:日時|時刻))$/;
const AFTER = /^(?:after|(?:start|run)after|depends(?:on)?|blockedby|waitfor|依存|(?:依存|先行|前提)タスク)$/;

const ASKING = /requir|need|wait|pending|on[\s_.-]*hold|do[\s_.-]*not|要|必須|待ち/i;
const YES = /^(?:required?|true|yes|y|on|1|needed|pending|manual|必要|必須|要|はい|あり|有り?|待ち|する)$/;
const NO =
  /^(?:none|false|no|n|off|0|n\/a|-|not[ _-]?(?:required|needed)|granted|approved|done|不要|不必要|いいえ|なし|無し?|否|しない|(?:承認)?済み?)?$/;

/** `requiresApproval`, `Requires-Approval` and `requires approval` are one name. */
const squashed = (name: string): string => plain(name).replaceAll(/[\s_.-]/g, '');

export function conditionNamedBy(key: string): Condition | undefined {
  const name = squashed(key);
  if (NOT_BEFORE.test(name)) return 'not_before';
  if (AFTER.test(name)) return 'after';
  const core = name.slice(0, 100).replaceAll(QUALIFIERS, '');
  // By itself, `confirmation` is as likely to be a booking's number.
  if (core !== name && /^(?:confirmation|signoff)$/.test(core)) return 'approval';
  return HOLD.test(name) || APPROVAL.test(core) || isMisspellingOf(core, 'approval') ? 'approval' : undefined;
}

/** Such as "Approval required", which needs no value. "Approval" alone asks for nothing. */
function isRequestForApproval(words: string): boolean {
  const name = squashed(words);
  return conditionNamedBy(name) === 'approval' && ASKING.test(name);
}

const meansYes = (value: string): boolean => YES.test(plain(value));

function meansNo(value: unknown): boolean {
  return typeof value === 'string' ? NO.test(plain(value)) : Array.isArray(value) && value.length === 0;
}

const ownKeysOf = (data: Data): string[] =>
  Object.keys(data).filter((key) => !Object.hasOwn(headerSchema.entries, key));

/** Whether a key such as `requires_approval` or `hold` is there, with any value but a no. */
export function asksForApproval(data: Data): boolean {
  return ownKeysOf(data).some((key) => conditionNamedBy(key) === 'approval' && !meansNo(data[key]));
}

/** Ignoring one of these would run the task too soon, unchecked or by the wrong role. */
const CRITICAL_KEYS = ['approval', 'not_before', 'after', 'assignee', 'budget', 'verify'];
const OTHER_WORDS = ['assigned', 'assigner', 'alter', 'widget'];

export function refuseIgnoredKeys(data: Data): void {
  for (const key of ownKeysOf(data).filter((name) => !OTHER_WORDS.includes(name))) {
    const named = meansNo(data[key]) ? undefined : conditionNamedBy(key);
    const meant =
      CRITICAL_KEYS.find((known) => isMisspellingOf(key, known)) ?? (named === 'approval' ? undefined : named);
    if (meant && !(meant in data))
      throw new BadFile(`"${key}" would be ignored. Did you mean "${meant}"? If not, give it another name.`);
  }
  const { status, approved, approval } = data;
  // intray writes over these two keys, so they cannot hold anything.
  const overwritten =
    (typeof status === 'string' && conditionNamedBy(status) === 'approval' && `status: ${status}`) ||
    (typeof approved === 'string' && /^(?:false|no|not yet|pending)$/.test(plain(approved)) && `approved: ${approved}`);
  if (overwritten && approval === undefined)
    throw new BadFile(
      `"${oneLine(overwritten, 80)}" would not hold it. Add "approval: required", or take that line out.`,
    );
}

// Finds conditions that stand in a request's text, where nothing reads them, and tells them from mere quotations.

type Misplaced = { condition: Condition; line: string };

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
  // A condition is a key and its value, or a few words that ask. Most requests have neither, and `ls` reads thousands.
  const text = body.normalize('NFKC');
  if (!text.includes(':') && !ASKING.test(text)) return [];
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
      const rest = isInComment ? '' : whole.slice(whole.indexOf('-->') + 3);
      line = rest.slice(0, LONGEST_KEY_LINE).trim();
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
    return /^[^-:][^:]{0,40}$/.test(entry) && isRequestForApproval(entry.replace(/[.。!]$/, ''))
      ? 'approval'
      : undefined;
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
