// What a person can do, each through the operation of the same name.
import type { JSX } from 'preact';
import type { Kicked } from '../../../../org/kick.js';
import { call } from '../api.js';
import { Asking, Button, TextForm } from './controls.js';

type OnTask = { id: string; look?: string };
type OnRole = { name?: string; look?: string };

const saying = (text: string) => (): string => text;
const given = (text: string): string | undefined => (text.trim() ? text : undefined);

export function Answer({ id }: OnTask): JSX.Element {
  const send = (text: string): Promise<string> => call('answer', { id, text }).then(saying('Answered. It goes on.'));
  return <TextForm name={`answer:${id}`} label="Answer" prompt="Your answer" send={send} />;
}

/** `hash` is of the text on the page, so that nothing unseen is approved. */
export function Approve({ id, hash, label }: OnTask & { hash: string | undefined; label: string }): JSX.Element {
  return <Button label={label} look="primary" action={() => call('approve', { id, hash }).then(saying('Approved.'))} />;
}

export function Reject({ id, endsRequest }: OnTask & { endsRequest?: boolean }): JSX.Element {
  const [label, done] = endsRequest
    ? ['Reject and cancel the request', 'The request is ended, with its subtasks.']
    : ['Reject', 'Rejected.'];
  const send = (text: string): Promise<string> => call('reject', { id, reason: given(text) }).then(saying(done));
  return <Ending name={`reject:${id}`} opener={`${label}…`} label={label} send={send} />;
}

export function Cancel({ id }: OnTask): JSX.Element {
  const send = async (text: string): Promise<string> =>
    (await call('cancel', { id, reason: given(text) })).pending ? 'Its daemon has been told to stop it.' : 'Cancelled.';
  return <Ending name={`cancel:${id}`} opener="Cancel…" label="Cancel it and its subtasks" send={send} />;
}

function Ending(props: Omit<Parameters<typeof Asking>[0], 'prompt'>): JSX.Element {
  return <Asking {...props} prompt="Why? (optional)" look="danger" optional />;
}

export function Amend({ id }: OnTask): JSX.Element {
  const send = (text: string): Promise<string> => call('amend', { id, text }).then(saying('Amended.'));
  return <Asking name={`amend:${id}`} opener="Amend…" label="Amend" prompt="What should change?" send={send} />;
}

export function Retry({ id, look, label = 'Retry' }: OnTask & { label?: string }): JSX.Element {
  return (
    <Button label={label} look={look} action={() => call('retry', { id }).then(saying('It is back in the queue.'))} />
  );
}

export function FileAway({ id, look }: OnTask): JSX.Element {
  const action = (): Promise<string> =>
    call('report', { id }).then(saying('Filed in the archive. Search finds it there.'));
  return <Button label="File away" look={look} action={action} />;
}

/** Only those that the page knows of, so that a result which has just come in is not filed unseen. */
export function FileAll({ ids }: { ids: string[] }): JSX.Element {
  const action = async (): Promise<string> => {
    for (const id of ids) await call('report', { id });
    return `Filed ${ids.length} in the archive.`;
  };
  return <Button label={`File all ${ids.length} away`} look="quiet" action={action} />;
}

const KICKED: Record<Kicked, string> = {
  woken: 'is awake.',
  started: 'has been started, and stops when its work is done.',
  nudged: 'has been nudged.',
  nobody: 'has no runner, so there is nobody to wake.',
};

export function Kick({ name = '', look }: OnRole): JSX.Element {
  const action = async (): Promise<string> => `${name} ${KICKED[(await call('kick', { role: name })).result]}`;
  return <Button label="Kick" look={look} action={action} />;
}

/** Without a role, it lifts every pause. */
export function Resume({ name, look }: OnRole): JSX.Element {
  const action = (): Promise<string> => call('resume', { role: name }).then(saying('Resumed.'));
  return <Button label={name ? 'Resume' : 'Resume everything'} look={look} action={action} />;
}

export function Pause({ look }: OnRole): JSX.Element {
  const action = (): Promise<string> => call('pause', {}).then(saying('Paused. What is running will finish.'));
  return <Button label="Pause all" look={look} action={action} />;
}
