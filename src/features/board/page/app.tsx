import type { JSX } from 'preact';
import { useEffect, useLayoutEffect } from 'preact/hooks';
import type { Overview } from '../operations/overview.js';
import { onKey } from './keys.js';
import { type Live, Version } from './live.js';
import { Empty } from './parts/basics.js';
import { KeysDialog, NewTaskDialog } from './parts/dialogs.js';
import { Header } from './parts/header.js';
import { chartOf } from './parts/organisation.js';
import { Toasts } from './parts/toasts.js';
import { type Route, useRoute } from './route.js';
import { CostView } from './views/cost.js';
import { NowView } from './views/now.js';
import { TaskView } from './views/task.js';
import { TasksView } from './views/tasks.js';

export type ViewProps = { overview: Overview; route: Route };

const VIEWS = new Map<string, (props: ViewProps) => JSX.Element>([
  ['tasks', TasksView],
  ['task', TaskView],
  ['cost', CostView],
]);

export function App({ overview, version = '', link, problem }: Live): JSX.Element | null {
  const route = useRoute();
  const [office = '', needs = 0] = [overview?.office.split('/').at(-1), overview?.needs_count];
  useLayoutEffect(() => addEventListener('keydown', onKey), []);
  useEffect(() => void scrollTo(0, 0), [route.view, route.subject]);
  useEffect(() => {
    document.title = `${needs > 0 ? `(${needs}) ` : ''}${office && `${office} · `}intray`;
    const [icon, href] = [document.querySelector('link[rel=icon]'), needs > 0 ? 'needed.svg' : 'calm.svg'];
    if (icon?.getAttribute('href') !== href) icon?.setAttribute('href', href);
  }, [office, needs]);

  if (link === 'locked') return <LockedOut />;
  const View = VIEWS.get(route.view) ?? NowView;
  return (
    <Version.Provider value={version}>
      <Header office={office} needs={needs} route={route} isLive={link === 'live'} />
      {link === 'lost' && (
        <p class="banner" role="alert">
          {problem} What you see may be out of date. Trying again…
        </p>
      )}
      {overview && <View key={route.subject} overview={overview} route={route} />}
      {overview && <NewTaskDialog roles={chartOf(overview.roles).map(({ name }) => name)} />}
      <KeysDialog />
      <Toasts />
    </Version.Provider>
  );
}

function LockedOut(): JSX.Element {
  return (
    <main class="locked">
      <img src="calm.svg" alt="" width="48" height="48" />
      <Empty title="This board is locked">
        Open the link that <code>intray board</code> prints. It holds the token, and this browser will remember it.
      </Empty>
    </main>
  );
}
