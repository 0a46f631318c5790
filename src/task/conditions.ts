// The other names that people give to `approval`, `not_before` and `after`. Ignoring one would run a task too soon.

import { BadFile } from '../sys/errors.js';
import { isMisspellingOf } from '../sys/suggest.js';
import { oneLine } from '../sys/text.js';
import { plain } from './format/values.js';
import type { Data } from './format/yaml-read.js';
import { headerSchema } from './header.js';

/** The keys that keep a task from starting. */
export type Condition = 'approval' | 'not_before' | 'after';

const QUALIFIERS =
  /^(?:needs?|require[sd]?|a?wait(?:s|ing)?|hold|for|pending|ask|get|must|is|my|manual|human|owner|user)+|(?:is|required?|needed|necessary|pending|first|gate)+$/g;
const APPROVAL = /^(?:approvals?|approve|要?(?:事前)?(?:承認|決裁)(?:が?必要(?:です)?|必須|要否|要|待ち)?)$/;
const HOLD = /^(?:(?:is)?(?:on)?hold|held|paused|donot(?:run|start)|保留中?)$/;
const NOT_BEFORE =
  /^(?:notbefore|notuntil|(?:start|run)at|starton|(?:hold|wait|delay|defer)until|earliest(?:start)?|(?:開始|実行)(?:日時|時刻))$/;
const AFTER = /^(?:after|(?:start|run)after|depends(?:on)?|blockedby|waitfor|依存|(?:依存|先行|前提)タスク)$/;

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
export function isPleaForApproval(words: string): boolean {
  const name = squashed(words);
  return conditionNamedBy(name) === 'approval' && /requir|need|wait|pending|onhold|donot|要|必須|待ち/.test(name);
}

export const meansYes = (value: string): boolean => YES.test(plain(value));

export function meansNo(value: unknown): boolean {
  return typeof value === 'string' ? NO.test(plain(value)) : Array.isArray(value) && value.length === 0;
}

const ownKeysOf = (data: Data): string[] =>
  Object.keys(data).filter((key) => !Object.hasOwn(headerSchema.entries, key));

/** Whether a key such as `requires_approval` or `hold` is there, with any value but a no. */
export function asksForApproval(data: Data): boolean {
  return ownKeysOf(data).some((key) => conditionNamedBy(key) === 'approval' && !meansNo(data[key]));
}

/** Ignoring one of these would run the task too soon, unchecked or by the wrong role. */
const WEIGHTY_KEYS = ['approval', 'not_before', 'after', 'assignee', 'budget', 'verify'];
const OTHER_WORDS = ['assigned', 'assigner', 'alter', 'widget'];

export function refuseIgnoredKeys(data: Data): void {
  for (const key of ownKeysOf(data).filter((name) => !OTHER_WORDS.includes(name))) {
    const named = meansNo(data[key]) ? undefined : conditionNamedBy(key);
    const meant =
      WEIGHTY_KEYS.find((known) => isMisspellingOf(key, known)) ?? (named === 'approval' ? undefined : named);
    if (meant && !(meant in data))
      throw new BadFile(`"${key}" would be ignored. Did you mean "${meant}"? If not, give it another name.`);
  }
  const { status, approved, approval } = data;
  // intray writes over these two keys, so they cannot hold anything.
  const futile =
    (typeof status === 'string' && conditionNamedBy(status) === 'approval' && `status: ${status}`) ||
    (typeof approved === 'string' && /^(?:false|no|not yet|pending)$/.test(plain(approved)) && `approved: ${approved}`);
  if (futile && approval === undefined)
    throw new BadFile(`"${oneLine(futile, 80)}" would not hold it. Add "approval: required", or take that line out.`);
}
