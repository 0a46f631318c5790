import type { JSX } from 'preact';
import type { Usage } from '../../../../ops/usage.js';
import { DAY } from '../../../../sys/clock.js';
import { type Measure, shown } from '../measures.js';

type Props = {
  usage: Usage;
  measure: Measure;
  days: number /** By role, in stacking order. */;
  colours: Map<string, string>;
};

/** A bar for each day, stacked by role. */
export function Plot({ usage, measure, days, colours }: Props): JSX.Element {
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
function calendar({ days: active }: Usage, length: number): string[] {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  const [first, last] = [Date.parse(active[0]?.day ?? ''), Date.parse(active.at(-1)?.day ?? '')];
  const end = Math.max(last, Math.min(today, first + (length - 1) * DAY));
  return Array.from({ length }, (_, index) => new Date(end - (length - 1 - index) * DAY).toISOString().slice(0, 10));
}

function shortDay(day: string): string {
  return new Date(day).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
}
