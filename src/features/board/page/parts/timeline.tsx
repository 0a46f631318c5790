import type { JSX } from 'preact';
import { SECOND } from '../../../../sys/clock.js';
import type { TimelineRow } from '../../operations/timeline.js';
import { useNow } from '../api.js';
import { clock, duration } from '../format.js';
import { Title, toneOf, wordFor } from './basics.js';

const LEGEND = { busy: 'running', good: 'succeeded', bad: 'failed', plain: 'went on later' };

/** A request's tree against time. A bar is a run; the thin line is the time that a task has been open. */
export function Timeline({ rows, current }: { rows: TimelineRow[]; current: string }): JSX.Element {
  const now = useNow(SECOND);
  const lives = rows.map((row) => lifeOf(row, now));
  const [start, end] = [Math.min(...lives.flat()), Math.max(...lives.flat())];
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, end - start)}%`;
  const place = (from: number, to: number): Record<string, string> => ({
    left: `min(${share(from - start)}, 100% - 4px)`,
    width: share(to - from),
  });
  return (
    <div class="panel timeline">
      {rows.map((row, index) => {
        const [opened, closed] = lives[index] ?? [];
        return (
          <div key={row.ref} class={row.id === current ? 'timeline-row current' : 'timeline-row'}>
            <div class="name" style={{ '--depth': row.depth }}>
              <i class={`dot ${toneOf(wordFor(row))}`} title={wordFor(row)} />
              <Title task={row} />
              <span class="role">{row.assignee}</span>
            </div>
            <div class="track">
              {opened && closed && <i class="life" style={place(opened, closed)} />}
              {row.attempts_made.map(({ from, to, end: how = 'running', detail = '' }) => {
                const [began, ended] = [Date.parse(from), to ? Date.parse(to) : (closed ?? now)];
                const tooltip = `${clock(from)} · ${duration(ended - began)} · ${how} ${detail}`;
                const tone = how === 'waiting' ? 'plain' : toneOf(how);
                return <i key={from} class={`run ${tone}`} style={place(began, ended)} title={tooltip} />;
              })}
            </div>
          </div>
        );
      })}
      {end >= start && (
        <div class="axis">
          <span class="legend">
            {Object.entries(LEGEND).map(([tone, meaning]) => (
              <span key={tone}>
                <i class={`swatch ${tone}`} /> {meaning}
              </span>
            ))}
          </span>
          <span>{clock(start)}</span>
          <span>{duration(end - start)} in all</span>
        </div>
      )}
    </div>
  );
}

/** From its first event until it ended. Empty for a task that intray has never handled. */
function lifeOf({ events, outcome }: TimelineRow, now: number): number[] {
  const [first, last] = [events[0], events.findLast(({ type }) => type === outcome) ?? events.at(-1)];
  return first && last ? [Date.parse(first.at), outcome ? Date.parse(last.at) : now] : [];
}
