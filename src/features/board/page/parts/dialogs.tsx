import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type CallInput, call } from '../api.js';
import { SHORTCUTS } from '../keys.js';
import { taskLink } from '../route.js';
import { ErrorText } from './basics.js';
import { toast, useAction, useDraft } from './controls.js';

export function NewTaskDialog({ roles }: { roles: string[] }): JSX.Element {
  return (
    <Dialog id="new-task" title="New task">
      <NewTaskForm roles={roles} />
    </Dialog>
  );
}

function NewTaskForm({ roles }: { roles: string[] }): JSX.Element {
  const [[title, setTitle], [body, setBody]] = [useDraft('title'), useDraft('body')];
  const { busy, problem, attempt } = useAction();
  const add = async (form: HTMLFormElement): Promise<void> => {
    const { role, priority, approval } = Object.fromEntries(new FormData(form));
    const input = { role, title, body: body || undefined, priority, approval: approval !== undefined };
    const { id, assignee } = await call('add', input as CallInput<'add'>);
    toast(`Added for ${assignee}.`, taskLink(id));
    // The next task goes to the same role, but is not urgent or held just because this one was.
    form.reset();
    (form.elements.namedItem('role') as HTMLSelectElement).value = assignee;
    setTitle('');
    setBody('');
    form.closest('dialog')?.close();
  };
  return (
    <form
      class="fields"
      onSubmit={(event) => {
        event.preventDefault();
        void attempt(() => add(event.currentTarget));
      }}
    >
      <label class="wide">
        What is wanted
        <input required autofocus value={title} onInput={(event) => setTitle(event.currentTarget.value)} />
      </label>
      <label class="wide">
        Details, in Markdown (optional)
        <textarea rows={6} value={body} onInput={(event) => setBody(event.currentTarget.value)} />
      </label>
      <Choice name="role" label="Role" choices={roles} />
      <Choice name="priority" label="Priority" choices={['normal', 'urgent', 'low']} />
      <label class="check">
        <input type="checkbox" name="approval" /> Hold it until I approve
      </label>
      <button type="submit" class="primary" disabled={busy} title="Ctrl+Enter">
        Add task
      </button>
      <ErrorText text={problem} />
    </form>
  );
}

export function KeysDialog(): JSX.Element {
  const keys = Object.entries(SHORTCUTS).map(([key, { help }]) => [key, help]);
  keys.push(['Ctrl+Enter', 'Send what you have typed'], ['Esc', 'Leave a field or a dialog']);
  return (
    <Dialog id="keys" title="Keys">
      <dl class="shortcuts">
        {keys.map(([key, help]) => (
          <div key={key}>
            <dt>{help}</dt>
            <dd>
              <kbd>{key}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}

function Choice({ name, label, choices }: { name: string; label: string; choices: string[] }): JSX.Element {
  return (
    <label>
      {label}
      <select name={name}>
        {choices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    </label>
  );
}

/** It is filled when it is first opened, since form controls are slow to make and would delay the first paint. */
function Dialog({ id, title, children }: { id: string; title: string; children: ComponentChildren }): JSX.Element {
  const [dialog, [openings, setOpenings]] = [useRef<HTMLDialogElement>(null), useState(0)];
  useLayoutEffect(() => dialog.current?.addEventListener('wanted', () => setOpenings((count) => count + 1)), []);
  useLayoutEffect(() => void (openings > 0 && dialog.current?.showModal()), [openings]);
  return (
    <dialog ref={dialog} id={id} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <button type="button" class="icon" aria-label="Close" onClick={() => dialog.current?.close()}>
          ×
        </button>
      </header>
      {openings > 0 && children}
    </dialog>
  );
}
