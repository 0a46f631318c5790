import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../../../sys/text.js';
import type { LiveCard } from '../../operations/overview.js';
import type { ViewProps } from '../app.js';
import { useRead } from '../live.js';
import { FileAll, FileAway } from '../parts/actions.js';
import { Ago, Elapsed, Empty, Facts, Problem, Section, StateBadge, Title } from '../parts/basics.js';
import { Markdown } from '../parts/markdown.js';
import { NeedCard } from '../parts/need.js';
import { Organisation } from '../parts/organisation.js';

const MOST_FINISHED = 10;

export function NowView({ overview }: ViewProps): JSX.Element {
  const { needs, needs_count, tasks, counts, roles } = overview;
  // A failed request is among the needs, however many there are, and is not to be filed with the rest.
  const finished = tasks.done.filter(
    ({ can_be_filed, problem, outcome, parent }) => can_be_filed && !problem && (parent || outcome !== 'failed'),
  );
  return (
    <main class="two-columns">
      <div class="stack">
        <Section title="Needs you" count={needs_count}>
          {needs.length === 0 && (
            <Empty title="Nothing needs you">Questions, approvals and failures will appear here.</Empty>
          )}
          {needs.map((need) => (
            <NeedCard key={need.key} need={need} />
          ))}
          {needs_count > needs.length && <p class="note">{needs_count - needs.length} more follow these.</p>}
        </Section>
        <Section title="Running" count={counts.doing} aside={<a href="#/tasks">{queued(counts)}</a>}>
          {tasks.doing.length === 0 ? (
            <Idle isUp={roles.some(({ alive }) => alive)} />
          ) : (
            <ul class="panel rows">
              {tasks.doing.map((task) => (
                <Run key={task.ref} task={task} />
              ))}
            </ul>
          )}
        </Section>
        {finished.length > 0 && (
          <Section title="Finished" aside={finished.length > 1 && <FileAll ids={finished.map(({ ref }) => ref)} />}>
            <ul class="panel rows">
              {finished.slice(0, MOST_FINISHED).map((task) => (
                <Finished key={task.ref} task={task} />
              ))}
            </ul>
            {finished.length > MOST_FINISHED && <a href="#/tasks">See more in Tasks</a>}
          </Section>
        )}
      </div>
      <Organisation roles={roles} />
    </main>
  );
}

function queued({ inbox, waiting }: ViewProps['overview']['counts']): string {
  return inbox + waiting > 0 ? `${inbox} in the inbox · ${waiting} waiting` : 'All tasks';
}

function Idle({ isUp }: { isUp: boolean }): JSX.Element {
  return isUp ? (
    <Empty title="Nothing is running">
      An idle office costs nothing. Press <b>New task</b>, or drop a Markdown file in <code>_shared/tasks/inbox/</code>.
    </Empty>
  ) : (
    <Empty title="No daemon is running">
      Tasks wait until you start the office with <code>intray up</code>.
    </Empty>
  );
}

function Run({ task }: { task: LiveCard }): JSX.Element {
  const { since, last_output, reason, problem } = task;
  return (
    <li class="run-row">
      <span class="role">
        <i class={`dot ${reason || problem ? 'warn' : 'busy'}`} /> {task.assignee}
      </span>
      <Title task={task} />
      {since && <Elapsed since={since} />}
      <p class="output">{printable(problem ?? reason ?? last_output ?? 'No output yet')}</p>
    </li>
  );
}

function Finished({ task }: { task: LiveCard }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <li class="finished">
      <header>
        <StateBadge task={task} />
        <Title task={task} />
        <Facts task={task}>
          <Ago time={task.changed} />
        </Facts>
        <div class="actions">
          <button type="button" class="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? 'Hide' : 'Report'}
          </button>
          <FileAway id={task.ref} look="quiet" />
        </div>
      </header>
      {isOpen && <Report task={task} />}
    </li>
  );
}

function Report({ task }: { task: LiveCard }): JSX.Element {
  const { value, error } = useRead('show', { id: task.ref }, { on: task.changed });
  return value ? <Markdown text={value.report || 'It has no report.'} /> : <Problem text={error} />;
}
