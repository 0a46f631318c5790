import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { printable } from '../../../../sys/text.js';

/** Laying out more than this would freeze the page. */
const MOST_RENDERED = 200_000;

/** The parser is most of the page's code, so it loads after the first paint. Until then the text is shown plain. */
let parser: typeof import('./markdown-html.js') | undefined;

export async function loadMarkdown(): Promise<void> {
  parser = await import('./markdown-html.js').catch(() => undefined);
}

export function Markdown({ text }: { text: string }): JSX.Element {
  const [loaded, setLoaded] = useState(parser);
  useEffect(() => void loadMarkdown().then(() => setLoaded(parser)), []);
  const html = useMemo(() => text.length <= MOST_RENDERED && loaded?.htmlOf(printable(text)), [text, loaded]);
  if (html === false) return <pre class="log">{printable(text)}</pre>;
  if (html === undefined) return <p class="markdown cause">{printable(text)}</p>;
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
