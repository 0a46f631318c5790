import type { JSX } from 'preact';
import { printable } from '../../../../sys/text.js';

const LOOKS: [RegExp, string][] = [
  [/^diff /, 'file'],
  [/^(@@|index |\+\+\+ (b\/|\/dev)|--- (a\/|\/dev))/, 'hunk'],
  [/^\+/, 'added'],
  [/^-/, 'removed'],
];

export function Diff({ text }: { text: string }): JSX.Element {
  const lines = printable(text).trimEnd().split('\n');
  return (
    <pre class="diff">
      {lines.map((line, index) => (
        <span key={index} class={LOOKS.find(([start]) => start.test(line))?.[1]}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}
