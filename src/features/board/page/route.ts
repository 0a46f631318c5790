import { useLayoutEffect, useState } from 'preact/hooks';
import type { BoardOverview } from '../operations/overview.js';

/** `#/task/<id>`, `#/tasks?q=<words>` and so on. */
export type Route = { view: string; subject: string; params: URLSearchParams };

export type ViewProps = { overview: BoardOverview; route: Route };

export function useRoute(): Route {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => addEventListener('hashchange', () => setHash(location.hash)), []);
  const [, view = '', subject = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, subject: decoded(subject), params: new URLSearchParams(query) };
}

export function taskLink(ref: string): string {
  return `#/task/${encodeURIComponent(ref)}`;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
