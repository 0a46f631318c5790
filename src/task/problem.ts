// One shape for whatever stands in the way: a wait, a notice, a finding of `check` or `doctor`, or a refusal.
// Code goes by `code` and `params`. A problem becomes a sentence only where it is shown or stored.
import { messageOf, Refusal } from '../sys/errors.js';
import { formatRef, parseRef, type TaskRef } from './ref.js';

/** An `address` names something of a feature's own, such as a handoff. It holds a slash, which no task's name can. */
export type Subject = { task?: TaskRef; role?: string; file?: string; address?: string };

export type Problem<Params = object> = {
  /** Its kind, and after a dot its variety: `approval`, `pause.login`. */
  code: string;
  subject: Subject;
  params: Params;
  /** Names the occurrence. A person is told once for each key, so a second stall needs a second key. */
  key?: string;
  /** `status` shows it at once, but no one is told before this time: it may well pass. */
  tellAt?: number;
  /** When it ends by itself. */
  until?: number;
  /** For a wait that is shown apart from its task: that task's title and role. */
  waiter?: { title: string; role: string };
  /** For a finding that keeps no work from being done. */
  level?: 'ok' | 'warning';
};

/** There is a `remedy` exactly when it takes a person to put the problem right. */
export type Words = { text: string; remedy?: string };

type Wording<Params> = {
  en(params: Params, subject: Subject): Words;
  /** The gist. The English has the names, times and commands. */
  ja?: string;
};

type Extras = Omit<Problem, 'code' | 'subject' | 'params'>;

export type ProblemMaker<Params extends object> = ((
  subject: Subject,
  params: Params,
  extras?: Extras,
) => Problem<Params>) & {
  matches(problem: Problem | undefined): problem is Problem<Params>;
};

const wordings = new Map<string, Wording<never>>();

/** Gives a code its words. Define it beside the code that finds the problem. */
export function defineProblem<Params extends object = object>(
  code: string,
  wording: Wording<Params>,
): ProblemMaker<Params> {
  wordings.set(code, wording);
  const make = (subject: Subject, params: Params, extras?: Extras): Problem<Params> => {
    // A whole task may have been given, and a problem is stored and sent.
    const task = subject.task && { id: subject.task.id, name: subject.task.name };
    return { code, subject: { ...subject, task }, params, ...extras };
  };
  return Object.assign(make, { matches: (problem?: Problem): problem is Problem<Params> => problem?.code === code });
}

/** For a problem that comes with its words, such as the verdict of a parser or of `doctor`, and has no definition. */
export function plainProblem(code: string, subject: Subject, words: Words, extras?: Extras): Problem<Words> {
  return { code, subject, params: words, ...extras };
}

export function kindOf({ code }: Pick<Problem, 'code'>): string {
  return code.split('.')[0] ?? code;
}

export function inEnglish({ code, subject, params, waiter }: Problem): Words {
  const words = wordings.get(code)?.en(params as never, subject) ?? (params as Words);
  return waiter ? { ...words, text: `"${waiter.title}" (${waiter.role}) waits for ${words.text}` } : words;
}

export function gistInJapanese(problem: Pick<Problem, 'code'>): string | undefined {
  return wordings.get(problem.code)?.ja ?? wordings.get(kindOf(problem))?.ja;
}

export function needsPerson(problem: Problem): boolean {
  return inEnglish(problem).remedy !== undefined;
}

export function refusalOf(problem: Problem): Refusal {
  return new Refusal(inEnglish(problem).text, { cause: problem });
}

export function problemBehind(refusal: Refusal): Problem {
  const { cause } = refusal as { cause?: Problem };
  return cause?.subject ? cause : plainProblem('refused', {}, { text: messageOf(refusal) });
}

/** A problem as `--json`, MCP and the board give it, and as a notice is stored. `task` may also be an address. */
export type ProblemJson = Words & {
  kind: string;
  code: string;
  key: string;
  task?: string;
  role?: string;
  file?: string;
};

export function toJson(problem: Problem): ProblemJson {
  const { code, key = code, subject } = problem;
  const task = subject.address ?? (subject.task && formatRef(subject.task));
  return { kind: kindOf(problem), code, key, task, role: subject.role, file: subject.file, ...inEnglish(problem) };
}

/** The subject that the `task` of a stored record names. */
export function subjectNamed(text: string | undefined): Subject {
  if (text === undefined) return {};
  return text.includes('/') ? { address: text } : { task: parseRef(text) };
}

// What `doctor` finds in one `area`. A fault keeps work from being done; a warning may.
export const fine = (area: string, text: string): Problem =>
  plainProblem(`${area}.found`, {}, { text }, { level: 'ok' });

export function warning(area: string, text: string, remedy: string | undefined): Problem {
  return plainProblem(`${area}.found`, {}, { text, remedy }, { level: 'warning' });
}

export function fault(area: string, text: string, remedy: string | undefined): Problem {
  return plainProblem(`${area}.found`, {}, { text, remedy });
}
