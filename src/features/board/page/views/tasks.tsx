import type { JSX } from 'preact';
import type { LiveState } from '../../../../queue/layout.js';
import { printable } from '../../../../sys/text.js';
import type { LiveCard } from '../../operations/overview.js';
import type { ViewProps } from '../app.js';
import { briefly } from '../format.js';
import { Ago, Elapsed, Facts, Section, StateBadge, Title } from '../parts/basics.js';
import { SearchResults } from './search.js';

const COLUMNS: [state: LiveState, title: string, whenEmpty: string][] = [
  ['inbox', 'Inbox', 'New tasks wait here for their role.'],
  ['doing', 'Doing', 'Nothing is being worked on.'],
  ['waiting', 'Waiting', 'No task is held up.'],
  ['done', 'Done', 'Finished tasks stay here until they are filed away.'],
];

export function TasksView({ overview: { tasks, counts, needs }, route: { params } }: ViewProps): JSX.Element {
  if (params.has('q')) return <SearchResults query={params.get('q') ?? ''} />;
  return (
    <main class="columns">
      {COLUMNS.map(([state, title, whenEmpty]) => (
        <Section
          key={state}
          title={title}
          count={counts[state]}
          aside={state === 'done' && <a href="#/tasks?q=">Archive</a>}
        >
          {tasks[state].length === 0 && <p class="empty">{whenEmpty}</p>}
          {tasks[state].map((task) => (
            <TaskCard key={task.ref} task={task} needsYou={needs.some((need) => need.about?.ref === task.ref)} />
          ))}
          {counts[state] > tasks[state].length && (
            <p class="note">
              And {(counts[state] - tasks[state].length).toLocaleString('en')} more. Search finds them.
            </p>
          )}
        </Section>
      ))}
    </main>
  );
}

function TaskCard({ task, needsYou }: { task: LiveCard; needsYou: boolean }): JSX.Element {
  const { problem, reason, outcome, outcome_reason, since, last_output, changed } = task;
  const why = problem ?? outcome_reason ?? (reason && briefly(reason));
  return (
    <article class="panel card">
      <Title task={task} />
      {why && <p class="why">{printable(why)}</p>}
      {!why && last_output && <p class="output">{last_output}</p>}
      <Facts task={task}>
        {since ? <Elapsed since={since} /> : <Ago time={changed} />}
        {outcome || problem ? <StateBadge task={task} /> : needsYou && <span class="badge ask">needs you</span>}
      </Facts>
    </article>
  );
}
