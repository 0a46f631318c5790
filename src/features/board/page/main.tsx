// The page's frame: its header, and the view that the address names.
import { type JSX, render } from 'preact';
import { useEffect, useLayoutEffect } from 'preact/hooks';
import { SECOND } from '../../../sys/clock.js';
import { follow, type Live, takeTokenFromLink, Version } from './api.js';
import { applyTheme, onKey, openDialog, toggleTheme } from './keys.js';
import { Empty } from './parts/basics.js';
import { Toasts } from './parts/controls.js';
import { KeysDialog, NewTaskDialog } from './parts/dialogs.js';
import { loadMarkdown } from './parts/markdown.js';
import { type Route, useRoute, type ViewProps } from './route.js';
import { CostView } from './views/cost.js';
import { chartOf, NowView } from './views/now.js';
import { TaskView } from './views/task.js';
import { TasksView } from './views/tasks.js';

const VIEWS = new Map<string, (props: ViewProps) => JSX.Element>([
  ['tasks', TasksView],
  ['task', TaskView],
  ['cost', CostView],
]);

function App({ overview, version = '', link, problem }: Live): JSX.Element | null {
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

type HeaderProps = { office: string; needs: number; route: Route; isLive: boolean };

function Header({ office, needs, route, isLive }: HeaderProps): JSX.Element {
  const current = (...views: string[]): 'page' | undefined => (views.includes(route.view) ? 'page' : undefined);
  return (
    <header class="top">
      <a class="brand" href="#/">
        <img src="calm.svg" alt="intray" width="26" height="26" />
        <b>{office}</b>
        <i class={`dot ${isLive ? 'good' : 'bad'}`} title={isLive ? 'Live' : 'Not connected'} />
      </a>
      <nav>
        <a href="#/" aria-current={current('')}>
          Now {needs > 0 && <span class="count alert">{needs}</span>}
        </a>
        <a href="#/tasks" aria-current={current('tasks', 'task')}>
          Tasks
        </a>
        <a href="#/cost" aria-current={current('cost')}>
          Cost
        </a>
      </nav>
      <input
        id="search"
        type="search"
        aria-label="Search"
        placeholder="Search"
        maxLength={200}
        autocomplete="off"
        value={route.params.get('q') ?? ''}
        onInput={({ currentTarget: { value } }) => {
          const link = value ? `#/tasks?${new URLSearchParams({ q: value })}` : '#/tasks';
          if (route.params.has('q')) location.replace(link);
          else location.assign(link);
        }}
      />
      <div class="tools">
        <button type="button" class="icon keys" aria-label="Keyboard shortcuts" onClick={() => openDialog('keys')}>
          ?
        </button>
        <button type="button" class="icon" aria-label="Light or dark" onClick={toggleTheme}>
          <i class="half-moon" />
        </button>
        <button type="button" class="primary" onClick={() => openDialog('new-task')}>
          New task
        </button>
      </div>
    </header>
  );
}

takeTokenFromLink();
let live: Live = { link: 'connecting' };
const draw = (): void => render(<App {...live} />, document.body);
// Asking comes first, and an empty frame is drawn only if the answer is slow, since drawing it would delay the answer.
const emptyFrame = setTimeout(draw, SECOND / 2);
void follow((update) => {
  clearTimeout(emptyFrame);
  live = update(live);
  draw();
});
applyTheme();
setTimeout(loadMarkdown, SECOND);
