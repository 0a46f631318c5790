import type { ComponentChildren, JSX } from 'preact';
import type { Spent, Usage } from '../../../../ops/usage.js';
import { MINUTE } from '../../../../sys/clock.js';
import type { ViewProps } from '../app.js';
import { useRead } from '../live.js';
import { MEASURES, type Measure, shown } from '../measures.js';
import { Empty, Problem, Section, Title } from '../parts/basics.js';
import { Plot } from '../parts/plot.js';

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
      <Problem text={error} />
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

function Breakdown({ usage, measure, days }: { usage: Usage; measure: Measure; days: number }): JSX.Element {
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
