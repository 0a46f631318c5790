import type { ComponentChildren, JSX } from 'preact';
import type { Spent, UsageReport } from '../../../../ops/usage.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../../../sys/clock.js';
import { useRead } from '../api.js';
import { compact, dollars, duration } from '../format.js';
import { Empty, ErrorText, Section, Title } from '../parts/basics.js';
import type { ViewProps } from '../route.js';

/** `units`, largest first, are what an axis counts in. */
type Measure = { key: keyof Spent; label: string; units: number[]; format(amount: number): string };

const MEASURES: Measure[] = [
  { key: 'usd', label: 'Spend', units: [0.01], format: dollars },
  { key: 'tokens', label: 'Tokens', units: [1], format: compact },
  { key: 'time_ms', label: 'Run time', units: [HOUR, MINUTE, SECOND, 1], format: duration },
  { key: 'runs', label: 'Runs', units: [1], format: (runs) => runs.toLocaleString('en') },
];

function shown(spent: Spent, { key, format }: Measure): string {
  return spent[key] === undefined ? '–' : format(spent[key]);
}

const PERIODS = [7, 30, 90];
/** The roles that spent most have a colour each, and the rest share one. */
const COLOURS = 7;

export function CostView({ overview: { counts }, route: { params } }: ViewProps): JSX.Element {
  const days = PERIODS.find((period) => `${period}` === params.get('days')) ?? 30;
  const { value: usage, error } = useRead('usage', { days }, { on: JSON.stringify(counts), every: MINUTE });
  const known = MEASURES.filter(({ key }) => usage?.total[key] !== undefined);
  const measure = known.find(({ key }) => key === params.get('by')) ?? known[0];
  const link = (change: Record<string, string>): string =>
    `#/cost?${new URLSearchParams({ ...Object.fromEntries(params), ...change })}`;
  return (
    <main class="stack">
      <header class="cost-head">
        <h1>Cost</h1>
        <div class="switch">
          {PERIODS.map((period) => (
            <a key={period} href={link({ days: `${period}` })} aria-current={period === days || undefined}>
              {period} days
            </a>
          ))}
        </div>
      </header>
      <ErrorText text={error} />
      {usage?.days.length === 0 && (
        <Empty title={`Nothing has run in the last ${days} days`}>
          Each run adds its time here, and its tokens and dollars if its agent reports them.
        </Empty>
      )}
      {usage && measure && usage.days.length > 0 && (
        <>
          <div class="totals">
            {MEASURES.map((each) => (
              <a
                key={each.key}
                class="panel"
                href={known.includes(each) ? link({ by: each.key }) : undefined}
                aria-current={each === measure || undefined}
              >
                {each.label}
                <b>{shown(usage.total, each)}</b>
              </a>
            ))}
          </div>
          <Breakdown usage={usage} measure={measure} days={days} />
        </>
      )}
    </main>
  );
}

function Breakdown({ usage, measure, days }: BreakdownProps): JSX.Element {
  const ranked = <Row extends Spent>(rows: Row[]): Row[] =>
    rows.toSorted((a, b) => (b[measure.key] ?? -1) - (a[measure.key] ?? -1));
  const roles = ranked(usage.roles);
  const colours = new Map(roles.map(({ role }, rank) => [role, `var(--series-${Math.min(rank, COLOURS)})`]));
  return (
    <>
      <Section title={`${measure.label} by day`}>
        <Plot usage={usage} measure={measure} days={days} colours={colours} />
      </Section>
      <div class="halves">
        <Section title="By role">
          <Ranking
            measure={measure}
            rows={roles.map((row) => ({ ...row, name: row.role, tone: colours.get(row.role) }))}
          />
        </Section>
        <Section title="The costliest requests">
          <Ranking
            measure={measure}
            rows={ranked(usage.requests).map(({ id, title, ...spent }) => ({
              ...spent,
              name: <Title task={{ ref: id, title: title || id }} />,
            }))}
          />
        </Section>
      </div>
      <p class="note">A dash means that no figure was reported, which is not the same as zero.</p>
    </>
  );
}

type Ranked = Spent & { name: ComponentChildren; tone?: string };

function Ranking({ rows, measure }: { rows: Ranked[]; measure: Measure }): JSX.Element {
  const most = rows[0]?.[measure.key] || 1;
  return (
    <ol class="panel ranking">
      {rows.map((row, rank) => (
        <li key={rank}>
          <span class="role">{row.name}</span>
          <span title={MEASURES.map((each) => `${each.label} ${shown(row, each)}`).join(' · ')}>
            {shown(row, measure)}
          </span>
          <i style={{ width: `${(100 * (row[measure.key] ?? 0)) / most}%`, background: row.tone }} />
        </li>
      ))}
    </ol>
  );
}

type BreakdownProps = { usage: UsageReport; measure: Measure; days: number };

/** A bar for each day, stacked by role in the order of `colours`. */
function Plot({ usage, measure, days, colours }: BreakdownProps & { colours: Map<string, string> }): JSX.Element {
  const ticks = ticksUpTo(Math.max(...usage.days.map((spent) => spent[measure.key] ?? 0)), measure);
  const share = (amount: number = 0): string => `${(100 * amount) / (ticks.at(-1) ?? 1)}%`;
  const cells = new Map(usage.byDayAndRole.map((cell) => [`${cell.day} ${cell.role}`, cell]));
  const labelEvery = days <= 7 ? 1 : Math.floor(days / 4);
  return (
    <div class="panel plot">
      <div class="bars">
        {[0, ...ticks].map((tick) => (
          <span key={tick} class="tick" style={{ bottom: share(tick) }}>
            {tick > 0 && measure.format(tick)}
          </span>
        ))}
        {calendar(usage, days).map((day, index) => {
          const total = usage.days.find((spent) => spent.day === day);
          const parts = [...colours.keys()].flatMap((role) => cells.get(`${day} ${role}`) ?? []);
          const lines = parts.map((part) => `${part.role}: ${shown(part, measure)}`);
          const told = [`${day}: ${total ? shown(total, measure) : 'nothing ran'}`, ...lines].join('\n');
          return (
            <div key={day} class="bar" role="img" aria-label={told} title={told}>
              {parts.map((part) => (
                <i key={part.role} style={{ height: share(part[measure.key]), background: colours.get(part.role) }} />
              ))}
              {(days - 1 - index) % labelEvery === 0 && <time>{shortDay(day)}</time>}
            </div>
          );
        })}
      </div>
      <p class="legend note">
        {[...colours].map(([role, colour]) => (
          <span key={role}>
            <i class="swatch" style={{ background: colour }} /> {role}
          </span>
        ))}
      </p>
    </div>
  );
}

/** At most four round steps, the last of which covers `most`. */
function ticksUpTo(most: number, { units }: Measure): number[] {
  const unit = units.find((size) => most >= 2 * size) ?? Math.min(...units);
  const least = Math.max(1, most / unit / 4);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = unit * power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) }, (_, index) => (index + 1) * step);
}

/** The days are the office's, whose zone may not be the reader's, so the range moves to cover all that have runs. */
function calendar({ days: active }: UsageReport, length: number): string[] {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  const [first, last] = [Date.parse(active[0]?.day ?? ''), Date.parse(active.at(-1)?.day ?? '')];
  const end = Math.max(last, Math.min(today, first + (length - 1) * DAY));
  return Array.from({ length }, (_, index) => new Date(end - (length - 1 - index) * DAY).toISOString().slice(0, 10));
}

function shortDay(day: string): string {
  return new Date(day).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
}
