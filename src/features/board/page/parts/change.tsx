// A change that is ready or blocked. Its buttons decide for the commit that it shows, and no other.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { HOUR } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import type { ChangeCard } from '../../operations/change-card.js';
import { call, useRead } from '../api.js';
import { ErrorText } from './basics.js';
import { Button } from './controls.js';

type Props = { change: ChangeCard };

export function ChangePanel({ change, isNamed }: Props & { isNamed: boolean }): JSX.Element {
  const { title, repo, branch, base, commit, size, after, cause } = change;
  const [isOpen, setOpen] = useState(false);
  const shown = { id: branch, repo, commit };
  const merge = async (): Promise<string> => {
    const { state } = await call('merge', shown);
    return state === 'merged' ? `It is merged into ${base}.` : `It will be merged into ${base} once its checks pass.`;
  };
  return (
    <>
      <div>
        {!isNamed && <b>{printable(title)}</b>}
        <p>
          <b>{printable(repo)}</b>: {printable(`${branch} into ${base}${after ? `, after ${after}` : ''}`)}
          {size && ` · ${size}`}
        </p>
        <Checks change={change} />
      </div>
      {cause && <p class="cause">{printable(cause)}</p>}
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>Diff</summary>
        {isOpen && <PlainDiff change={change} />}
      </details>
      <div class="actions">
        <Button label={cause ? 'Try the merge again' : 'Merge'} look="primary" action={merge} />
        <Button label="Discard" action={() => call('discard', shown).then(() => 'Discarded.')} />
      </div>
    </>
  );
}

function Checks({ change: { checks, commit } }: Props): JSX.Element {
  const passed = checks?.length ? `${checks.join(', ')} passed on` : 'No checks are set for';
  return (
    <p class="why">
      {checks ? printable(passed) : 'No checks have passed on'} <code>{commit.slice(0, 10)}</code>
    </p>
  );
}

function PlainDiff({ change: { branch, repo, commit } }: Props): JSX.Element {
  const { value, error } = useRead('diff', { id: branch, repo }, { on: commit, every: HOUR });
  if (!value) return error ? <ErrorText text={error} /> : <p class="note">Reading…</p>;
  if (value.commit !== commit) return <ErrorText text="The change has moved since this card was drawn." />;
  return (
    <>
      <pre class="diff plain">{printable(value.diff)}</pre>
      {value.left_out_bytes && (
        <p class="remedy">
          {Math.ceil(value.left_out_bytes / 1024)} KiB more are not shown. Read all of it with{' '}
          <code>{printable(`intray diff ${branch} --repo ${repo}`)}</code>
        </p>
      )}
    </>
  );
}
