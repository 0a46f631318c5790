import type { JSX } from 'preact';
import type { Decision } from '../../../../ops/base/feature.js';
import { MINUTE } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import type { Need } from '../../operations/overview.js';
import { call } from '../api.js';
import { useRead } from '../live.js';
import { Approve, Reject } from './actions.js';
import { Problem } from './basics.js';
import { Asking } from './controls.js';
import { Diff } from './diff.js';
import { Markdown } from './markdown.js';

/** `id` is the handoff's address. */
export function HandoffDecision({ need, id }: { need: Need; id: string }): JSX.Element {
  const { value: handoff, error } = useRead('decision', { id }, { on: need.key, every: MINUTE });
  if (!handoff) return error ? <Problem text={error} /> : <p class="cause">{printable(need.text)}</p>;
  return <HandoffPanel handoff={handoff} />;
}

export function HandoffPanel({ handoff }: { handoff: Decision }): JSX.Element {
  const { address: id, title, standing, remedy, state, diff, evidence, hash } = handoff;
  const [request, stuck] = [`${handoff.request}\n`.replace(`# ${title}\n`, '').trim(), state === 'stuck'];
  return (
    <>
      <div>
        <b>{printable(title)}</b>
        <p class="why">{printable(standing)}</p>
      </div>
      {request && <pre class="quoted">{printable(request)}</pre>}
      {diff && <Diff text={diff} />}
      <details open={handoff.hasCommands}>
        <summary>Evidence and commands</summary>
        <Markdown text={evidence} />
      </details>
      {stuck && remedy && <p class="remedy">{printable(remedy)}</p>}
      <div class="actions">
        <Approve id={id} hash={hash} label={stuck ? 'Try afresh' : 'Approve'} />
        {handoff.canBeWaived && <Waive id={id} hash={hash} />}
        <Reject id={id} />
      </div>
    </>
  );
}

function Waive({ id, hash }: { id: string; hash: string }): JSX.Element {
  const send = (reason: string): Promise<string> => call('waive', { id, reason, hash }).then(() => 'Waived.');
  return (
    <Asking name={`waive:${id}`} opener="Waive…" label="Waive" prompt="Why is it done all the same?" send={send} />
  );
}
