// Buttons and forms that do something to the office, and the message that says it is done.
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { SECOND } from '../../../../sys/clock.js';
import { ErrorText } from './basics.js';

/** Gives what to tell the person afterwards. */
type Action = () => Promise<string>;

/** A refusal stays beside the control, and a second click meanwhile does nothing. */
export function useAction(): {
  busy: boolean;
  problem?: string;
  attempt(action: () => Promise<unknown>): Promise<void>;
} {
  const [state, setState] = useState<{ busy: boolean; problem?: string }>({ busy: false });
  const running = useRef(false);
  const attempt = async (action: () => Promise<unknown>): Promise<void> => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    const problem = await action().then(
      () => undefined,
      ({ message }: Error) => message,
    );
    running.current = false;
    setState({ busy: false, problem });
  };
  return { ...state, attempt };
}

/** Half-written text outlives a reload, and a task that drops out of sight while it moves. */
export function useDraft(name: string): [string, (text: string) => void] {
  const key = `draft:${name}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? '');
  const keep = (typed: string): void => {
    setText(typed);
    if (typed) sessionStorage.setItem(key, typed);
    else sessionStorage.removeItem(key);
  };
  return [text, keep];
}

export function Button({ label, action, look }: { label: string; action: Action; look?: string }): JSX.Element {
  const { busy, problem, attempt } = useAction();
  return (
    <>
      <button type="button" class={look} disabled={busy} onClick={() => attempt(async () => toast(await action()))}>
        {label}
      </button>
      <ErrorText text={problem} />
    </>
  );
}

type FormProps = {
  /** Names the draft. */
  name: string;
  label: string;
  prompt: string;
  optional?: boolean;
  look?: string;
  send(text: string): Promise<string>;
};

export function TextForm(props: FormProps & { onClose?(): void; children?: ComponentChildren }): JSX.Element {
  const { name, label, prompt, optional, look = 'primary', send, onClose, children } = props;
  const [[text, setText], { busy, problem, attempt }] = [useDraft(name), useAction()];
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => onClose && field.current?.focus(), []);
  const submit = async (): Promise<void> => {
    toast(await send(text));
    setText('');
    onClose?.();
  };
  return (
    <form
      class="text-form"
      onSubmit={(event) => {
        event.preventDefault();
        void attempt(submit);
      }}
    >
      <textarea
        ref={field}
        rows={1}
        aria-label={prompt}
        placeholder={prompt}
        required={!optional}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" class={look} disabled={busy} title="Ctrl+Enter">
        {label}
      </button>
      {children}
      <ErrorText text={problem} />
    </form>
  );
}

/** A button that first asks for some words. It also makes a click by mistake harmless. */
export function Asking({ opener, ...form }: FormProps & { opener: string }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const toggle = (
    <button type="button" onClick={() => setOpen(!isOpen)}>
      {isOpen ? 'Back' : opener}
    </button>
  );
  if (!isOpen) return toggle;
  return (
    <TextForm {...form} onClose={() => setOpen(false)}>
      {toggle}
    </TextForm>
  );
}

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
