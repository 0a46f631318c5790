// The keys of a task's frontmatter that intray reads. Any other key is kept and ignored.

import * as v from 'valibot';
import { budgetSchema } from './budget.js';
import {
  choice,
  names,
  roleNames,
  type Schema,
  text,
  texts,
  typed,
  validate,
  wholeNumber,
  word,
} from './format/values.js';

export const PRIORITIES = ['urgent', 'normal', 'low'] as const;
export const OUTCOMES = ['succeeded', 'failed', 'rejected', 'cancelled'] as const;
export const DEPENDENCY_POLICIES = ['ask', 'abandon', 'continue'] as const;
export type Priority = (typeof PRIORITIES)[number];
export type Outcome = (typeof OUTCOMES)[number];

const oneRole: Schema<string | undefined> = v.pipe(
  roleNames,
  v.maxLength(1, 'It must be one role. Make a task for each.'),
  v.transform(([role]) => role),
);

/** People paste file names where ids belong. */
const ids: Schema<string[]> = v.pipe(
  names,
  v.transform((items) => items.map((item) => item.replace(/(__.*|\.md)$/, ''))),
);

const amount: Schema<number> = typed('a number', (value) => (Number(value) >= 0 ? Number(value) : undefined));

/** A key that a person may be using for something else is not worth refusing the file over. */
const loose = <T>(schema: Schema<T>): Schema<T | undefined> => v.fallback(v.optional(schema), undefined);

const writtenByPeople = {
  id: loose(text),
  assignee: oneRole,
  from: loose(word),
  priority: choice(PRIORITIES, { 緊急: 'urgent', 至急: 'urgent', 通常: 'normal', 普通: 'normal', 低: 'low' }),
  title: text,
  repo: text,
  parent: text,
  after: ids,
  on_dependency_rejected: choice(DEPENDENCY_POLICIES),
  not_before: text,
  verify: texts,
  approval: choice(['required', 'none'], { true: 'required', yes: 'required', false: 'none', no: 'none' }),
  budget: budgetSchema,
  /** The task whose branch, and conversation if the role is the same, this one takes over. */
  continues: text,
  branch: text,
};

const writtenByIntray = {
  status: loose(word),
  outcome: choice(OUTCOMES, {
    success: 'succeeded',
    ok: 'succeeded',
    完了: 'succeeded',
    成功: 'succeeded',
    失敗: 'failed',
    done: 'succeeded',
    failure: 'failed',
    canceled: 'cancelled',
  }),
  outcome_reason: text,
  /** Runs that ended in a result, a failure or a crash. */
  attempts: wholeNumber(0),
  last_error: text,
  /** The attempt that died with its daemon, if that was the last one. */
  interrupted: loose(wholeNumber(0)),
  waiting_for: loose(text),
  waiting_since: text,
  retry_at: text,
  asked: text,
  held_because: text,
  /** A hash of the text that was approved. */
  approved: loose(text),
  /** Tasks that it goes on after although they did not succeed. */
  waived: ids,
  created_at: loose(text),
  started_at: loose(text),
  finished_at: loose(text),
  usage: loose(v.partial(v.object({ tokens: amount, usd: amount }))),
  conversation: text,
  /** The checkout of its last run, the commit on which it succeeded, and where its leftovers were put. */
  checkout: loose(text),
  commit: loose(text),
  set_aside: loose(text),
  /** Where version 0.1.0 worked. */
  worktree: text,
  /** The request at the top of the tree, and the roles from there down to the parent. */
  root: text,
  above: roleNames,
  /** How many subtasks its parent had from earlier runs. Those that were handed out together have the same. */
  siblings_before: loose(wholeNumber(0)),
  subtasks: ids,
  /** Tasks whose reports have been copied into this one. */
  briefed: ids,
  /** How many times it has waited for subtasks. */
  rounds: wholeNumber(0),
  /** How many of those followed new subtasks. */
  delegations: wholeNumber(0),
  /** Runs in a row whose result was dropped because the file changed under them. */
  overtaken: wholeNumber(0),
  /** Runs in a row that were cut short by the machine, at no cost in attempts. */
  setbacks: wholeNumber(0),
  limits_extended: wholeNumber(0),
  /** The budget that a person has just extended, and when. */
  budget_extended: text,
  remembered: texts,
  /** Length and hash of the request as the conversation last saw it. */
  text_seen: text,
  report_heading: wholeNumber(1),
  messages_read: names,
  take: loose(text),
};

export const headerSchema = v.partial(v.object({ ...writtenByPeople, ...writtenByIntray }));
export type Header = v.InferOutput<typeof headerSchema>;
export const KEYS_FOR_PEOPLE: string[] = Object.keys(writtenByPeople);

/** Checks only the keys that are there: a task has few of them, and `ls` reads thousands of tasks. */
export function readHeader(data: Record<string, unknown>): Header {
  const header: Record<string, unknown> = {};
  for (const key of Object.keys(data)) {
    if (!Object.hasOwn(headerSchema.entries, key)) continue;
    const result = v.safeParse(headerSchema.entries[key as keyof Header], data[key]);
    // The whole schema words the refusal.
    header[key] = result.success ? result.output : validate(headerSchema, data)[key as keyof Header];
  }
  return header;
}
