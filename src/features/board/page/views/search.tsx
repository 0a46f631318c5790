import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sleep } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import type { Found } from '../../operations/search.js';
import { call } from '../api.js';
import { Ago, Empty, Facts, Problem, Section, StateBadge, Title } from '../parts/basics.js';

const TYPING_PAUSE_MS = 120;

type Progress = Found & { isOver: boolean; error?: string };

/** With no words, the latest of the archive. */
export function SearchResults({ query }: { query: string }): JSX.Element {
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
        <Problem text={error} />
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
