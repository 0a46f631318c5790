import * as v from 'valibot';
import { formatAmount } from '../engine/allowances.js';
import { journalDays, readJournalDay } from '../queue/journal.js';
import { addTo, METERED, type Spend, UNMETERED } from '../queue/ledger.js';
import { DAY, yieldToEventLoop } from '../sys/clock.js';
import { type Cell, say } from '../sys/terminal.js';
import { formatDay } from '../sys/zone.js';
import type { Amounts } from '../task/budget.js';
import { anyone, described, operation } from './base/operation.js';

/** `tokens` and `usd` are absent where no run reported them, which is not zero. */
export type Spent = { runs: number; time_ms: number; tokens?: number; usd?: number };

export type UsageReport = {
  total: Spent;
  days: (Spent & { day: string })[];
  roles: (Spent & { role: string })[];
  /** The costliest first, and at most `requests` of them. */
  requests: (Spent & { id: string; title: string })[];
  byDayAndRole: (Spent & { day: string; role: string })[];
};

const positive = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(100_000));

export const usage = operation({
  name: 'usage',
  summary: 'Show what was spent, by day, role and request',
  input: v.strictObject({
    days: v.optional(described(positive, 'how many days to cover, today included'), 30),
    requests: v.optional(described(positive, 'how many of the costliest requests to list'), 20),
  }),
  allowed: anyone,
  async run({ workplace: { layout, office } }, input): Promise<UsageReport> {
    const start = Date.now() - (input.days - 1) * DAY;
    const [firstDay, firstFolder] = [formatDay(start, office.company.timezone), formatDay(start - DAY, 'UTC')];
    const [cells, requests, titles] = [
      new Map<string, Amounts>(),
      new Map<string, Amounts>(),
      new Map<string, string>(),
    ];
    for (const journal of [METERED, UNMETERED]) {
      for (const folder of journalDays(layout, journal).filter((day) => day >= firstFolder)) {
        await yieldToEventLoop();
        for (const spend of readJournalDay<Spend>(layout, journal, folder).filter(({ day }) => day >= firstDay)) {
          tally(cells, `${spend.day} ${spend.role}`, spend);
          tally(requests, spend.request, spend);
          if (spend.title && (spend.isRequest || !titles.has(spend.request))) titles.set(spend.request, spend.title);
        }
      }
    }
    const by = (keyOf: (day: string, role: string) => string): [string, Spent][] => {
      const groups = new Map<string, Amounts>();
      for (const [cell, amounts] of cells) tally(groups, keyOf(cell.slice(0, 10), cell.slice(11)), amounts);
      return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, amounts]) => [key, spentOf(amounts)]);
    };
    return {
      total: by(() => '')[0]?.[1] ?? spentOf({}),
      days: by((day) => day).map(([day, spent]) => ({ day, ...spent })),
      roles: by((_day, role) => role).map(([role, spent]) => ({ role, ...spent })),
      requests: [...requests]
        .sort(
          ([, a], [, b]) =>
            (b.usd ?? 0) - (a.usd ?? 0) || (b.tokens ?? 0) - (a.tokens ?? 0) || (b.time ?? 0) - (a.time ?? 0),
        )
        .slice(0, input.requests)
        .map(([id, amounts]) => ({ id, title: titles.get(id) ?? '', ...spentOf(amounts) })),
      byDayAndRole: by((day, role) => `${day} ${role}`).map(([cell, spent]) => ({
        day: cell.slice(0, 10),
        role: cell.slice(11),
        ...spent,
      })),
    };
  },
  cli: {
    examples: ['intray usage', 'intray usage --days 1 --json'],
    print({ total, days, roles, requests }, page) {
      if (days.length === 0) return say('Nothing has run in that time.');
      const heading = (text: string): Cell[][] => [[], [[text, 'bold']]];
      page.table([
        [['Total', 'bold'], ...cellsOf(total)],
        ...heading('By day'),
        ...days.map((row) => [row.day, ...cellsOf(row)]),
        ...heading('By role'),
        ...roles.map((row) => [row.role, ...cellsOf(row)]),
        ...heading('By request'),
        ...requests.map((row) => [row.id, ...cellsOf(row), row.title]),
      ]);
      page.line().line('Money is as the CLIs estimate it; "-" means that they gave no figure.', 'dim');
    },
  },
});

function tally(groups: Map<string, Amounts>, key: string, amounts: Amounts): void {
  groups.set(key, addTo(groups.get(key) ?? {}, amounts));
}

function spentOf({ runs = 0, time = 0, tokens, usd }: Amounts): Spent {
  return { runs, time_ms: time, tokens, usd: usd && Number(usd.toFixed(6)) };
}

function cellsOf({ usd, tokens, runs, time_ms }: Spent): Cell[] {
  const amounts = [
    ['usd', usd],
    ['tokens', tokens],
    ['runs', runs],
    ['time', time_ms],
  ] as const;
  return amounts.map(([measure, amount]) => (amount === undefined ? '-' : formatAmount(measure, amount)));
}
