import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { OfficeEvent } from '../../../../engine/events.js';
import type { TaskDetail } from '../../../../ops/show.js';
import { MINUTE, SECOND } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import { useRead } from '../api.js';
import { clock, withoutHeading } from '../format.js';
import { Amend, Cancel, FileAway, Kick, Retry } from '../parts/actions.js';
import { Empty, ErrorText, Facts, Section, StateBadge, toneOf } from '../parts/basics.js';
import { Markdown } from '../parts/markdown.js';
import { NeedCard } from '../parts/need.js';
import { Timeline } from '../parts/timeline.js';
import type { ViewProps } from '../route.js';

export function TaskView({ overview, route: { subject: id } }: ViewProps): JSX.Element {
  const { value: task, error } = useRead('show', { id });
  const rows = useRead('timeline', { id }).value ?? [];
  if (!task) return <main class="narrow">{error && <Empty title="This task cannot be shown">{error}</Empty>}</main>;
  const needs = overview.needs.filter(({ about }) => about?.file === task.file);
  const events = rows.find((row) => row.id === task.id)?.events ?? [];
  return (
    <main class="two-columns">
      <header class="task-head">
        <h1>{printable(task.title)}</h1>
        <Facts task={task}>
          <StateBadge task={task} />
          {task.state === 'archive' && <span>archive</span>}
        </Facts>
        {!task.problem && !needs.some(({ kind }) => kind === 'failed') && <Actions id={id} task={task} />}
        <ErrorText text={error} />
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
        {(rows.length > 1 || rows[0]?.attempts_made[0]) && (
          <Section title="Timeline">
            <Timeline rows={rows} current={task.id} />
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

function Logs({ id, isRunning }: { id: string; isRunning: boolean }): JSX.Element | null {
  const runs = useRead('logs', { id }, { every: isRunning ? SECOND / 2 : MINUTE }).value?.runs ?? [];
  const [chosen, choose] = useState<string>();
  const run = runs.find(({ file }) => file === chosen) ?? runs.at(-1);
  if (!run && !isRunning) return null;
  const picker = runs.length > 1 && (
    <select aria-label="Run" value={run?.file} onChange={(event) => choose(event.currentTarget.value)}>
      {runs.map(({ file }, index) => (
        <option key={file} value={file}>
          Log {index + 1} of {runs.length}
        </option>
      ))}
    </select>
  );
  return (
    <Section title={isRunning ? 'Live output' : 'Output'} aside={picker}>
      {run ? <Tail key={run.file} text={run.text} /> : <Empty title="It has printed nothing yet" />}
      {run && run.bytes > new Blob([run.text]).size && (
        <p class="note">
          This is the end of it. For all of it: <code>intray logs {id}</code>
        </p>
      )}
    </Section>
  );
}

/** Keeps to the end, unless the reader has scrolled up. */
function Tail({ text }: { text: string }): JSX.Element {
  const [box, follows] = [useRef<HTMLPreElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={box}
      class="log"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {printable(text)}
    </pre>
  );
}
