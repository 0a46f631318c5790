import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { SECOND } from '../../../../sys/clock.js';

type Toast = { text: string; link?: string };

let show: (toast: Toast) => void = () => {};

export function toast(text: string, link?: string): void {
  show({ text, link });
}

export function Toasts(): JSX.Element {
  const [shown, setShown] = useState<Toast>();
  show = setShown;
  useEffect(() => {
    const timer = setTimeout(() => setShown(undefined), 5 * SECOND);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <output class="toasts">
      {shown && (
        <p>
          {shown.text} {shown.link && <a href={shown.link}>Open</a>}
        </p>
      )}
    </output>
  );
}
