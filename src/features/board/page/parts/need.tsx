// One thing that needs a person, with what deals with it.
import type { JSX } from 'preact';
import type { DecisionDetail } from '../../../../ops/base/feature.js';
import type { TaskDetail } from '../../../../ops/show.js';
import { MINUTE } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import type { Need } from '../../operations/overview.js';
import { call, type Renewal, useRead } from '../api.js';
import { sentence, withoutHeading } from '../format.js';
import { Answer, Approve, Cancel, FileAway, Kick, Reject, Resume, Retry } from './actions.js';
import { Ago, ErrorText, Facts, Title } from './basics.js';
import { ChangePanel } from './change.js';
import { Asking } from './controls.js';
import { Markdown } from './markdown.js';

/** `id` names the task or the handoff, for a kind that is about one. */
type Props = { need: Need; id: string };
type Kind = { label: string; tone: string; Body(props: Props): JSX.Element };

/** By a problem's code, or else by its kind. */
const KINDS: Record<string, Kind> = {
  'change.ready': { label: 'Ready to merge', tone: 'ask', Body: ChangeDecision },
  'change.blocked': { label: 'Merge blocked', tone: 'bad', Body: ChangeDecision },
  answer: { label: 'Question', tone: 'ask', Body: Question },
  approval: { label: 'Approval', tone: 'ask', Body: Approval },
  budget: { label: 'Budget', tone: 'ask', Body: Approval },
  tasks: { label: 'Decision', tone: 'ask', Body: Approval },
  handoff: { label: 'Handoff', tone: 'ask', Body: HandoffDecision },
  'handoff-blocked': { label: 'Handoff blocked', tone: 'bad', Body: BlockedHandoff },
  failed: { label: 'Failed', tone: 'bad', Body: Failure },
  stall: { label: 'Stalled', tone: 'warn', Body: Stuck },
  cycle: { label: 'Deadlock', tone: 'bad', Body: Stuck },
  pause: { label: 'Paused', tone: 'warn', Body: Paused },
  'no-daemon': { label: 'No daemon', tone: 'warn', Body: NoDaemon },
};

/** On a task's own page the task needs no naming. */
export function NeedCard({ need, isOwnPage }: { need: Need; isOwnPage?: boolean }): JSX.Element {
  const { about, code, kind, task = '' } = need;
  const { label, tone, Body } = KINDS[code] ??
    KINDS[kind] ?? { label: sentence(kind.replaceAll('-', ' ')), tone: 'bad', Body: Plain };
  return (
    <article class={`panel need ${tone}`}>
      <header>
        <span class={`badge ${tone}`}>{label}</span>
        {about && !isOwnPage && <Title task={about} />}
        {about && !isOwnPage && (
          <Facts task={about}>
            <Ago time={about.changed} />
          </Facts>
        )}
      </header>
      <Body need={need} id={about?.ref ?? task} />
    </article>
  );
}

function Plain({ need, action }: { need: Need; action?: JSX.Element }): JSX.Element {
  return (
    <div class="beside">
      <div>
        <p class="cause">{printable(need.text)}</p>
        <p class="remedy">{printable(need.remedy ?? '')}</p>
      </div>
      {action && <div class="actions">{action}</div>}
    </div>
  );
}

function ChangeDecision({ need }: Props): JSX.Element {
  return need.change ? <ChangePanel change={need.change} isNamed={!!need.about} /> : <Plain need={need} />;
}

function Question({ need, id }: Props): JSX.Element {
  // The frontmatter has only the start of the question, on one line.
  const request = useRead('show', { id }, onlyWhenItChanges(need)).value?.request ?? '';
  const [, whole] = /^.*\n## (?:Question|質問)\r?\n(.+)$/s.exec(request) ?? [];
  return (
    <>
      <Markdown text={whole ?? need.question ?? need.text} />
      <Answer id={id} />
    </>
  );
}

function Approval({ need, id }: Props): JSX.Element {
  const { value: task, error } = useRead('show', { id }, onlyWhenItChanges(need));
  const [why, { repo, verify } = {}] = [need.about?.waiting_for, task?.frontmatter];
  // Shown as it is written: rendering could hide some of what is approved.
  const terms = [repo && `repo: ${repo}`, verify && `verify: ${[verify].flat().join('\n        ')}`];
  const text = [...terms, task && wholeBodyOf(task)].filter(Boolean).join('\n');
  return (
    <>
      {!need.is_plain_approval && <p class="cause">{printable(why ? `It waits for ${why}` : need.text)}</p>}
      {text && <pre class="quoted">{printable(text)}</pre>}
      {need.kind === 'budget' && <p class="remedy">{stakesOfBudget(need)}</p>}
      <ErrorText text={error} />
      <div class="actions">
        {task && <Approve id={id} hash={task.hash} label={need.kind === 'approval' ? 'Approve' : 'Let it go on'} />}
        <Reject id={id} endsRequest={need.ends_request} />
      </div>
    </>
  );
}

function stakesOfBudget({ ends_request }: Need): string {
  const rejecting = ends_request
    ? 'cancels the whole request, with all its subtasks'
    : "ends only this task, and the role's others wait for midnight";
  return `Going on grants the same budget once more. Rejecting ${rejecting}.`;
}

/** An approval covers what lies under the Report heading too, and the run is sent it. */
function wholeBodyOf({ text, request }: TaskDetail): string {
  const body = text.slice(Math.max(0, `\n${text}`.indexOf(`\n${request}`)));
  return withoutHeading(body.trim().replace(/(^|\n)## (Report|完了報告)$/, '')).trimEnd();
}

function BlockedHandoff({ need, id }: Props): JSX.Element {
  const { value: handoff } = useRead('decision', { id }, { on: need.key, every: MINUTE });
  if (handoff?.state === 'stuck') return <HandoffPanel handoff={handoff} />;
  return <Plain need={need} action={<Reject id={id} />} />;
}

function Failure({ need, id }: Props): JSX.Element {
  return (
    <div class="beside">
      <p class="cause">{printable(need.about?.outcome_reason ?? need.text)}</p>
      <div class="actions">
        <Retry id={id} look="primary" />
        <FileAway id={id} />
      </div>
    </div>
  );
}

function Stuck({ need, id }: Props): JSX.Element {
  return <Plain need={need} action={<Cancel id={id} />} />;
}

function Paused({ need }: Props): JSX.Element {
  return <Plain need={need} action={<Resume name={need.role} look="primary" />} />;
}

function NoDaemon({ need }: Props): JSX.Element {
  return <Plain need={need} action={<Kick name={need.role} look="primary" />} />;
}

/** There may be a hundred cards, and a busy office changes all the time. */
function onlyWhenItChanges({ about, key }: Need): Renewal {
  return { on: about?.changed ?? key, every: MINUTE };
}

function HandoffDecision({ need, id }: Props): JSX.Element {
  const { value: handoff, error } = useRead('decision', { id }, { on: need.key, every: MINUTE });
  if (!handoff) return error ? <ErrorText text={error} /> : <p class="cause">{printable(need.text)}</p>;
  return <HandoffPanel handoff={handoff} />;
}

function HandoffPanel({ handoff }: { handoff: DecisionDetail }): JSX.Element {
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

const LOOKS: [RegExp, string][] = [
  [/^diff /, 'file'],
  [/^(@@|index |\+\+\+ (b\/|\/dev)|--- (a\/|\/dev))/, 'hunk'],
  [/^\+/, 'added'],
  [/^-/, 'removed'],
];

function Diff({ text }: { text: string }): JSX.Element {
  const lines = printable(text).trimEnd().split('\n');
  return (
    <pre class="diff">
      {lines.map((line, index) => (
        <span key={index} class={LOOKS.find(([start]) => start.test(line))?.[1]}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}
