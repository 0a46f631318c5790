import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../../../sys/text.js';
import type { BoardOverview, LiveCard } from '../../operations/overview.js';
import { useRead } from '../api.js';
import { FileAll, FileAway, Kick, Pause } from '../parts/actions.js';
import { Ago, Elapsed, Empty, ErrorText, Facts, Section, StateBadge, Title, toneOf } from '../parts/basics.js';
import { Markdown } from '../parts/markdown.js';
import { NeedCard } from '../parts/need.js';
import type { ViewProps } from '../route.js';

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
            <Empty title="Nothing needs you">
              Questions, approvals, changes to merge and failures will appear here.
            </Empty>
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
  return value ? <Markdown text={value.report || 'It has no report.'} /> : <ErrorText text={error} />;
}

type Role = BoardOverview['roles'][number];
type ChartRow = Role & { depth: number };

function Organisation({ roles }: { roles: Role[] }): JSX.Element {
  const canPause = roles.some(({ liveness }) => liveness !== 'paused');
  return (
    <Section title="Organisation" aside={canPause && <Pause look="quiet" />}>
      <ul class="panel organisation">
        {chartOf(roles).map(({ name, depth, liveness, pause, running, ready, waiting, runner }) => (
          <li key={name} style={{ '--depth': depth }}>
            <i class={`dot ${toneOf(running > 0 ? 'running' : liveness)}`} />
            <b title={`runner: ${runner}`}>{name}</b>
            <span title={pause}>{summary(liveness, { running, ready, waiting })}</span>
            {ready > 0 && running === 0 && liveness !== 'paused' && <Kick name={name} look="quiet" />}
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** Managers before their staff, the orchestrator first. A role with two managers is listed under the first. */
export function chartOf(roles: Role[]): ChartRow[] {
  const unlisted = new Map(roles.map((role) => [role.name, role]));
  const rowsFrom = (name: string, depth: number): ChartRow[] => {
    const role = unlisted.get(name);
    if (!role) return [];
    unlisted.delete(name);
    return [{ ...role, depth }, ...role.delegates_to.flatMap((staff) => rowsFrom(staff, depth + 1))];
  };
  const names = [...unlisted.keys()];
  const staff = new Set(roles.flatMap(({ delegates_to }) => delegates_to));
  return ['orchestrator', ...names.filter((name) => !staff.has(name)), ...names].flatMap((name) => rowsFrom(name, 0));
}

function summary(liveness: Role['liveness'], counts: Record<string, number>): string {
  const work = Object.entries(counts).flatMap(([word, count]) => (count > 0 ? `${count} ${word}` : []));
  return (liveness === 'up' ? work : [liveness, ...work]).join(' · ') || 'idle';
}
