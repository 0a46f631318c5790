import type { JSX } from 'preact';
import type { Need } from '../../../ops/board/overview.js';
import type { HandoffDetail } from '../../../ops/handoff/show.js';
import { MINUTE } from '../../../sys/clock.js';
import { printable } from '../../../sys/text.js';
import { useRead } from '../live.js';
import { Approve, Reject } from './actions.js';
import { Problem } from './basics.js';
import { Diff } from './diff.js';
import { Markdown } from './markdown.js';

/** `id` is the handoff's address. */
export function HandoffDecision({ need, id }: { need: Need; id: string }): JSX.Element {
  const { value: handoff, error } = useRead('handoffShow', { id }, { on: need.key, every: MINUTE });
  if (!handoff) return error ? <Problem text={error} /> : <p class="cause">{printable(need.text)}</p>;
  return <HandoffPanel handoff={handoff} />;
}

export function HandoffPanel({ handoff }: { handoff: HandoffDetail }): JSX.Element {
  const { id, title, from, to, reason, remedy, stuck, body, diff, evidence, hash } = handoff;
  const request = body.replace(`# ${title}\n`, '').trim();
  return (
    <>
      <div>
        <b>{printable(title)}</b>
        <p class="why">{printable(`${from} → ${to} · ${reason}`)}</p>
      </div>
      {request && <pre class="quoted">{printable(request)}</pre>}
      {diff && <Diff text={diff} />}
      <details open={handoff.apply.length + handoff.verify.length > 0}>
        <summary>Evidence and commands</summary>
        <Markdown text={evidence} />
      </details>
      {stuck && remedy && <p class="remedy">{printable(remedy)}</p>}
      <div class="actions">
        <Approve id={id} hash={hash} label={stuck ? 'Try afresh' : 'Approve'} />
        <Reject id={id} />
      </div>
    </>
  );
}
