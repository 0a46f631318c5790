// One thing that needs a person, with what deals with it.
import type { ComponentChildren, JSX } from 'preact';
import type { TaskDetail } from '../../../../ops/show.js';
import { MINUTE } from '../../../../sys/clock.js';
import { printable } from '../../../../sys/text.js';
import type { Need } from '../../operations/overview.js';
import { sentence, withoutHeading } from '../format.js';
import { type Renewal, useRead } from '../live.js';
import { Answer, Approve, Cancel, FileAway, Kick, Reject, Resume, Retry } from './actions.js';
import { Ago, Facts, Problem, Title } from './basics.js';
import { HandoffDecision, HandoffPanel } from './handoff.js';
import { Markdown } from './markdown.js';

/** `id` is that of the task, for a kind that is about one. */
type Props = { need: Need; id: string };
type Kind = { label: string; tone: string; Body(props: Props): JSX.Element };

const KINDS: Record<string, Kind> = {
  answer: { label: 'Question', tone: 'ask', Body: Question },
  approval: { label: 'Approval', tone: 'ask', Body: Decision },
  budget: { label: 'Budget', tone: 'ask', Body: Decision },
  tasks: { label: 'Decision', tone: 'ask', Body: Decision },
  handoff: { label: 'Handoff', tone: 'ask', Body: HandoffDecision },
  'handoff-blocked': { label: 'Handoff blocked', tone: 'bad', Body: BlockedHandoff },
  failed: { label: 'Failed', tone: 'bad', Body: Failure },
  stall: { label: 'Stalled', tone: 'warn', Body: Stuck },
  cycle: { label: 'Deadlock', tone: 'bad', Body: Stuck },
  pause: {
    label: 'Paused',
    tone: 'warn',
    Body: ({ need }) => (
      <Plain need={need}>
        <Resume name={need.role} look="primary" />
      </Plain>
    ),
  },
  'no-daemon': {
    label: 'No daemon',
    tone: 'warn',
    Body: ({ need }) => (
      <Plain need={need}>
        <Kick name={need.role} look="primary" />
      </Plain>
    ),
  },
};

/** On a task's own page the task needs no naming. */
export function NeedCard({ need, isOwnPage }: { need: Need; isOwnPage?: boolean }): JSX.Element {
  const { about, kind, task = '' } = need;
  const { label, tone, Body } = KINDS[kind] ?? { label: sentence(kind.replaceAll('-', ' ')), tone: 'bad', Body: Plain };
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

function Plain({ need, children }: { need: Need; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="beside">
      <div>
        <p class="cause">{printable(need.text)}</p>
        <p class="remedy">{printable(need.remedy ?? '')}</p>
      </div>
      {children && <div class="actions">{children}</div>}
    </div>
  );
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

function Decision({ need, id }: Props): JSX.Element {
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
      <Problem text={error} />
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
  return (
    <Plain need={need}>
      <Reject id={id} />
    </Plain>
  );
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
  return (
    <Plain need={need}>
      <Cancel id={id} />
    </Plain>
  );
}

/** There may be a hundred cards, and a busy office changes all the time. */
function onlyWhenItChanges({ about, key }: Need): Renewal {
  return { on: about?.changed ?? key, every: MINUTE };
}
