import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { OfficeEvent } from '../../../../engine/events.js';
import type { TaskDetail } from '../../../../ops/show.js';
import { printable } from '../../../../sys/text.js';
import type { ViewProps } from '../app.js';
import { clock, withoutHeading } from '../format.js';
import { useRead } from '../live.js';
import { Amend, Cancel, FileAway, Kick, Retry } from '../parts/actions.js';
import { Empty, Facts, Problem, Section, StateBadge, toneOf } from '../parts/basics.js';
import { Logs } from '../parts/logs.js';
import { Markdown } from '../parts/markdown.js';
import { NeedCard } from '../parts/need.js';
import { Timeline } from '../parts/timeline.js';

export function TaskView({ overview, route: { subject: id } }: ViewProps): JSX.Element {
  const { value: task, error } = useRead('show', { id });
  const lanes = useRead('timeline', { id }).value ?? [];
  if (!task) return <main class="narrow">{error && <Empty title="This task cannot be shown">{error}</Empty>}</main>;
  const needs = overview.needs.filter(({ about }) => about?.file === task.file);
  const events = lanes.find((lane) => lane.id === task.id)?.events ?? [];
  return (
    <main class="two-columns">
      <header class="task-head">
        <h1>{printable(task.title)}</h1>
        <Facts task={task}>
          <StateBadge task={task} />
          {task.state === 'archive' && <span>archive</span>}
        </Facts>
        {!task.problem && !needs.some(({ kind }) => kind === 'failed') && <Actions id={id} task={task} />}
        <Problem text={error} />
      </header>
      <div class="stack">
        {needs.map((need) => (
          <NeedCard key={need.key} need={need} isOwnPage />
        ))}
        {needs.length === 0 && task.reasons.length > 0 && (
          <p class="panel cause reasons">{printable(task.reasons.join('\n'))}</p>
        )}
        {task.report && (
          <Section title="Report">
            <div class="panel text">
              <Markdown text={task.report} />
            </div>
          </Section>
        )}
        {(lanes.length > 1 || lanes[0]?.attempts_made[0]) && (
          <Section title="Timeline">
            <Timeline lanes={lanes} current={task.id} />
          </Section>
        )}
        {task.text && <Logs id={id} isRunning={task.state === 'doing'} />}
        {task.text && <Request task={task} />}
      </div>
      <div class="stack">
        <Details task={task} />
        {events.length > 0 && <History events={events} />}
      </div>
    </main>
  );
}

function Actions({ id, task }: { id: string; task: TaskDetail }): JSX.Element {
  const { state, outcome, parent, assignee, frontmatter } = task;
  return (
    <div class="actions">
      {state === 'inbox' && <Kick name={assignee} />}
      {state === 'waiting' && frontmatter.retry_at !== undefined && <Retry id={id} label="Retry now" />}
      {outcome && <Retry id={id} label={outcome === 'succeeded' ? 'Run again' : 'Retry'} />}
      {state === 'done' && !parent && <FileAway id={id} />}
      {!outcome && <Amend id={id} />}
      {!outcome && <Cancel id={id} />}
    </div>
  );
}

function Request({ task }: { task: TaskDetail }): JSX.Element {
  const [isRaw, setRaw] = useState(false);
  const toggle = (
    <button type="button" class="quiet" onClick={() => setRaw(!isRaw)}>
      {isRaw ? 'Show it rendered' : 'Show the file'}
    </button>
  );
  return (
    <Section title="Request" aside={toggle}>
      {isRaw ? (
        <pre class="log whole">{printable(task.text)}</pre>
      ) : (
        <div class="panel text">
          <Markdown text={withoutHeading(task.request) || task.title} />
        </div>
      )}
    </Section>
  );
}

function Details({ task: { id, from, repo, branch, usage, file } }: { task: TaskDetail }): JSX.Element {
  const tokens = usage?.tokens?.toLocaleString('en');
  const rows = Object.entries({ id, from, repo, branch, tokens, file: file.replace(/^.*\/(?=_shared\/)/, '') });
  return (
    <Section title="Details">
      <dl class="panel details">
        {rows.map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{printable(value)}</dd>
              </div>
            ),
        )}
      </dl>
    </Section>
  );
}

function History({ events }: { events: OfficeEvent[] }): JSX.Element {
  return (
    <Section title="History">
      <ol class="panel history">
        {events.map(({ at, type, by, detail }) => (
          <li key={at + type}>
            <i class={`dot ${toneOf(type)}`} />
            <b>{type}</b>
            <time title={clock(at)}>{clock(at, false)}</time>
            <p>{printable([detail, by.startsWith('person') && `by a ${by}`].filter(Boolean).join(' · '))}</p>
          </li>
        ))}
      </ol>
    </Section>
  );
}
