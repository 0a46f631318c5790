import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { MINUTE, SECOND } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import { useRead } from '../live.js';
import { Empty, Section } from './basics.js';

export function Logs({ id, isRunning }: { id: string; isRunning: boolean }): JSX.Element | null {
  const runs = useRead('logs', { id }, { every: isRunning ? SECOND / 2 : MINUTE }).value?.runs ?? [];
  const [chosen, choose] = useState<string>();
  const run = runs.find(({ file }) => file === chosen) ?? runs.at(-1);
  if (!run && !isRunning) return null;
  const picker = runs.length > 1 && (
    <select aria-label="Run" value={run?.file} onChange={(event) => choose(event.currentTarget.value)}>
      {runs.map(({ file }, index) => (
        <option key={file} value={file}>
          Log {index + 1} of {runs.length}
        </option>
      ))}
    </select>
  );
  return (
    <Section title={isRunning ? 'Live output' : 'Output'} aside={picker}>
      {run ? <Tail key={run.file} text={run.text} /> : <Empty title="It has printed nothing yet" />}
      {run && run.bytes > new Blob([run.text]).size && (
        <p class="note">
          This is the end of it. For all of it: <code>intray logs {id}</code>
        </p>
      )}
    </Section>
  );
}

/** Keeps to the end, unless the reader has scrolled up. */
function Tail({ text }: { text: string }): JSX.Element {
  const [box, follows] = [useRef<HTMLPreElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={box}
      class="log"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {printable(text)}
    </pre>
  );
}
