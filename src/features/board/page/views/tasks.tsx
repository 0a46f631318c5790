import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { LiveState } from '../../../../queue/layout.js';
import { sleep } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import type { LiveCard } from '../../operations/overview.js';
import type { SearchResult } from '../../operations/search.js';
import { call } from '../api.js';
import { withLocalTime } from '../format.js';
import { Ago, Elapsed, Empty, ErrorText, Facts, Section, StateBadge, Title } from '../parts/basics.js';
import type { ViewProps } from '../route.js';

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
  const { problem, brief_reason, outcome, outcome_reason, since, last_output, changed } = task;
  const why = problem ?? outcome_reason ?? (brief_reason && withLocalTime(brief_reason));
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

const TYPING_PAUSE_MS = 120;

type Progress = SearchResult & { isOver: boolean; error?: string };

/** With no words, the latest of the archive. */
function SearchResults({ query }: { query: string }): JSX.Element {
  const { hits, more, isOver, error } = useSearch(query.trim());
  return (
    <main class="narrow">
      <Section title={query.trim() ? 'Found' : 'Archive'} count={hits.length} aside={<a href="#/tasks">Live tasks</a>}>
        {hits.length > 0 && (
          <ul class="panel rows">
            {hits.map((hit) => (
              <li key={hit.file} class="finished">
                <header>
                  <StateBadge task={hit} />
                  <Title task={hit} />
                  <Facts task={hit}>
                    {hit.state === 'archive' && <span>archive</span>}
                    <Ago time={hit.changed} />
                  </Facts>
                </header>
                {hit.excerpt && <p class="why">{printable(hit.excerpt)}</p>}
              </li>
            ))}
          </ul>
        )}
        <ErrorText text={error} />
        {!isOver && <p class="note">Searching the text of every task…</p>}
        {isOver && more && <p class="note">These are the newest. Add a word, a role or a date such as 2027-01.</p>}
        {isOver && !error && hits.length === 0 && (
          <Empty title={query.trim() ? 'No task has all of these words' : 'The archive is empty'}>
            Tasks that you file away are kept in the archive, and search reads all of their text.
          </Empty>
        )}
      </Section>
    </main>
  );
}

/** Names come first: they are found at once, and are most often what is meant. */
function useSearch(query: string): Progress {
  const [progress, setProgress] = useState<Progress>({ hits: [], more: false, isOver: false });
  useEffect(() => {
    const stale = new AbortController();
    const search = async (): Promise<void> => {
      setProgress(({ hits }) => ({ hits, more: false, isOver: false }));
      await sleep(TYPING_PAUSE_MS, stale.signal);
      const input = { query, archive_only: query === '' };
      const named = await call('search', { ...input, names_only: true }, stale.signal);
      setProgress({ ...named, isOver: named.more });
      if (named.more) return;
      const { hits, more } = await call('search', input, stale.signal);
      const merged = new Map([...named.hits, ...hits].map((hit) => [hit.ref, hit]));
      setProgress({ hits: [...merged.values()], more, isOver: true });
    };
    search().catch(({ message: error }: Error) => {
      if (!stale.signal.aborted) setProgress({ hits: [], more: false, isOver: true, error });
    });
    return () => stale.abort();
  }, [query]);
  return progress;
}
