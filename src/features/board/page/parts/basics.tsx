import type { ComponentChildren, JSX } from 'preact';
import type { TaskSummary } from '../../../../ops/base/views.js';
import { MINUTE, SECOND } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import { useNow } from '../api.js';
import { ago, clock, compact, dollars, duration } from '../format.js';
import { taskLink } from '../route.js';

type Titled = { title: string; children?: ComponentChildren };

export function Section(props: Titled & { count?: number; aside?: ComponentChildren }): JSX.Element {
  const { title, count, aside, children } = props;
  return (
    <section aria-label={title}>
      <header class="heading">
        <h2>{title}</h2>
        {count ? <span class="count">{count}</span> : null}
        <span class="aside">{aside}</span>
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Titled): JSX.Element {
  return (
    <div class="empty">
      <b>{title}</b>
      {children && <p>{children}</p>}
    </div>
  );
}

const TONES: Record<string, string> = {
  succeeded: 'good',
  up: 'good',
  running: 'busy',
  doing: 'busy',
  waiting: 'warn',
  paused: 'warn',
  interrupted: 'warn',
  failed: 'bad',
  retrying: 'bad',
  rejected: 'bad',
  down: 'bad',
  broken: 'bad',
  'bad file': 'bad',
};

export function toneOf(word: string): string {
  return TONES[word] ?? 'plain';
}

export function wordFor({ state, outcome, problem }: TaskSummary): string {
  return problem ? 'bad file' : (outcome ?? state);
}

export function StateBadge({ task }: { task: TaskSummary }): JSX.Element {
  return <span class={`badge ${toneOf(wordFor(task))}`}>{wordFor(task)}</span>;
}

export function Title({ task }: { task: { ref: string; title: string } }): JSX.Element {
  return (
    <a class="title" href={taskLink(task.ref)}>
      {printable(task.title)}
    </a>
  );
}

/** Who has it, and what is unusual about it. */
export function Facts({ task, children }: { task: TaskSummary; children?: ComponentChildren }): JSX.Element {
  const { assignee, priority, attempts, usage } = task;
  return (
    <p class="facts">
      {assignee && <span class="role">{assignee}</span>}
      {priority !== 'normal' && <span class={priority}>{priority}</span>}
      {attempts > 1 && <span>{attempts} attempts</span>}
      {usage?.usd ? <span>{dollars(usage.usd)}</span> : null}
      {usage?.tokens && !usage.usd ? <span>{compact(usage.tokens)} tokens</span> : null}
      {children}
    </p>
  );
}

export function Ago({ time }: { time: string }): JSX.Element {
  // Formatting a date is slow, so it is done only for the one that is pointed at.
  return (
    <time onPointerEnter={(event) => event.currentTarget.setAttribute('title', clock(time))}>
      {ago(useNow(MINUTE / 4) - Date.parse(time))}
    </time>
  );
}

export function Elapsed({ since }: { since: string }): JSX.Element {
  const elapsed = useNow(SECOND) - Date.parse(since);
  return <time class="elapsed">{elapsed < SECOND ? '0s' : duration(elapsed)}</time>;
}

export function ErrorText({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? (
    <p class="problem" role="alert">
      {printable(text)}
    </p>
  ) : null;
}
