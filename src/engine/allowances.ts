// The budgets that a task's runs count against: its request's, and its role's for the day.
import path from 'node:path';
import * as v from 'valibot';
import { isAgent } from '../office/role.js';
import { dailyScope, requestScope } from '../queue/ledger.js';
import { readRecords, writeRecord } from '../queue/records.js';
import { DAY, HOUR } from '../sys/clock.js';
import { exists } from '../sys/read.js';
import { formatDuration } from '../sys/units.js';
import { formatDay, parseTime } from '../sys/zone.js';
import { type Amounts, type ExceededBudget, MEASURES, type Measure } from '../task/budget.js';
import type { Facts } from '../task/facts.js';
import { dayOf } from '../task/name.js';
import { rootOf, type Task } from '../task/task.js';
import type { Workplace } from './workplace.js';

/** For agents only. Tokens include cached input, which is most of what a coding agent reads. */
const DEFAULTS = {
  request: { usd: 50, tokens: 100e6, runs: 60, time: 8 * HOUR },
  role: { usd: 200, tokens: 400e6, runs: 300 },
} satisfies Record<string, Amounts>;

export type Allowance = {
  scope: string;
  /** Such as "the budget of this request". */
  name: string;
  request?: string;
  limits: Amounts;
  /** No spend in the scope is older than this. */
  since: number;
  until?: number;
  /** Other runs may be drawing on it at the same time. */
  shared: boolean;
};

/** What was spent when a person last approved: the count starts again from there. */
type Grant = { spent: Amounts };
const grantShape = v.object({ spent: v.record(v.string(), v.number()) });

export function allowancesOf({ office }: Workplace, task: Task, facts: Pick<Facts, 'now' | 'sightings'>): Allowance[] {
  const role = office.findRole(task.assignee);
  const root = rootOf(task);
  // Subtasks are held to their request's budget as it now stands, and so cannot raise it.
  const asked = root === task.id ? task.header.budget : facts.sightings(root)[0]?.task?.header.budget;
  const isMetered = role !== undefined && isAgent(role);
  if (!isMetered && !asked && !role?.budget) return [];
  const { budget: company, timezone } = office.company;
  const today = formatDay(facts.now, timezone);
  const midnight = parseTime(today, timezone) ?? facts.now;
  return [
    {
      scope: requestScope(root),
      name: 'the budget of this request',
      request: root,
      limits: { ...(isMetered && { ...DEFAULTS.request, ...company.request }), ...asked },
      since: Math.min(facts.now, parseTime(dayOf(root), timezone) ?? 0),
      shared: root !== task.id,
    },
    {
      scope: dailyScope(task.assignee, today),
      name: `today's budget of ${task.assignee}`,
      limits: { ...(isMetered && { ...DEFAULTS.role, ...company.role }), ...role?.budget },
      since: midnight,
      until: parseTime(formatDay(midnight + DAY + 2 * HOUR, timezone), timezone),
      shared: (role?.concurrency ?? 1) > 1,
    },
  ];
}

/** What is left of each measure; Infinity where there is no limit. */
export function remainingOf(workplace: Workplace, { scope, limits, since }: Allowance): Required<Amounts> {
  const total = workplace.ledger.totalOf(scope, since);
  const forgiven = grantsOf(workplace, scope).at(-1)?.spent ?? {};
  const left = (measure: Measure): number =>
    (limits[measure] ?? Infinity) - (total[measure] ?? 0) + (forgiven[measure] ?? 0);
  return { usd: left('usd'), tokens: left('tokens'), runs: left('runs'), time: left('time') };
}

export function overdraftOf(workplace: Workplace, allowances: Allowance[]): ExceededBudget | undefined {
  for (const allowance of allowances) {
    const { scope, name, request, limits, until } = allowance;
    const remaining = remainingOf(workplace, allowance);
    const measure = MEASURES.find((candidate) => isUsedUp(remaining[candidate]));
    if (!measure) continue;
    const limit = limits[measure] ?? 0;
    const occurrence = `${scope}.${measure}.${limit}.${grantsOf(workplace, scope).length}`;
    return { scope, occurrence, request, until, name: `${name} (${formatAmount(measure, limit)})` };
  }
  return undefined;
}

/** Sums of money are not exact. */
export function isUsedUp(remaining: number): boolean {
  return remaining < 1e-9;
}

/** Grants the whole budget once more. `stamp` names the approval, so that repeating it grants nothing further. */
export async function extend(workplace: Workplace, allowance: Allowance, stamp: string): Promise<void> {
  const file = path.join(grantsDirectory(workplace), `${allowance.scope}@${stamp}.json`);
  const grant: Grant = { spent: workplace.ledger.totalOf(allowance.scope, allowance.since) };
  if (!exists(file)) await writeRecord(workplace.queue, file, JSON.stringify(grant));
}

export function formatAmount(measure: Measure, amount: number): string {
  if (measure === 'usd') return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
  if (measure === 'time') return formatDuration(amount);
  return `${String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ',')} ${amount === 1 ? measure.slice(0, -1) : measure}`;
}

function grantsDirectory({ layout }: Workplace): string {
  return path.join(layout.state, 'grants');
}

function grantsOf(workplace: Workplace, scope: string): Grant[] {
  return readRecords<Grant>(grantsDirectory(workplace), `${scope}@`, grantShape);
}
