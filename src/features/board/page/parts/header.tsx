import type { JSX } from 'preact';
import { openDialog } from '../keys.js';
import type { Route } from '../route.js';
import { toggleTheme } from '../theme.js';

type Props = { office: string; needs: number; route: Route; isLive: boolean };

export function Header({ office, needs, route, isLive }: Props): JSX.Element {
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
