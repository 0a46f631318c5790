// An office with a real repository, whose command roles work in its checkouts.
import path from 'node:path';
import { env, makeRepo, sh } from '../runners/scene.js';
import { frontmatterOf, type RoleSpec, TestOffice, temporaryDirectory } from '../support/office.js';

/** A role that runs `script` in its checkout. `gate NAME` waits for `office.open(NAME)`. */
export function command(script: string, more: object = {}) {
  const gate = 'gate() { until [ -e "$INTRAY_OFFICE/gate-$1" ]; do sleep 0.02; done; }';
  return { runner: 'command', command: `set -e; ${gate}\n${script}`, backoff: '20ms', ...more };
}

/** Runs the lines of its task that begin with "$ " on the first attempt, and those with "% " on any later one. */
export function obedient(more: object = {}) {
  const isAgain = `[ $INTRAY_ATTEMPT != 1 ] || grep -q '^## Amendment' "$INTRAY_TASK_FILE"`;
  return command(`if ${isAgain}; then sign=%; else sign='[$]'; fi; eval "$(sed -n "s/^$sign //p")"`, more);
}

export const commit = (file: string, text = file) =>
  `echo '${text}' > ${file}; git add ${file}; git commit -qm '${file}'`;

export class Scene {
  readonly office: TestOffice;
  readonly repo = makeRepo(temporaryDirectory());
  readonly origin = path.join(this.repo, '../origin.git');

  constructor(settings: object = {}, roles: Record<string, RoleSpec> = {}) {
    this.office = new TestOffice({ dev: obedient({ repo: 'app' }), ...roles });
    const { PATH: _, ...identity } = env;
    this.office.env = identity;
    this.configure(settings);
  }

  /** Unless `verify` is given, a commit passes as long as it has no file named `broken`. */
  configure(settings: object, others: object = {}) {
    const app = { path: this.repo, verify: 'test ! -e broken', ...settings };
    this.office.write('repos.yaml', JSON.stringify({ repos: { app, ...others } }, undefined, 2));
  }

  /** In the owner's repository. */
  sh(script: string) {
    return sh(this.repo, script);
  }

  addOrigin() {
    this.sh(`git clone -q --bare . ${this.origin}; git remote add origin ${this.origin}; git fetch -q`);
    return this;
  }

  /** Someone else's work on origin's main. */
  push(script: string) {
    sh(temporaryDirectory(), `git clone -q ${this.origin} .; ${script}; git push -qf origin HEAD`);
  }

  /** Adds a task for `dev` that runs `first`, and `again` if it is retried or sent back. */
  ask(title: string, first: string, again = 'true', ...options: string[]) {
    return this.office.add('dev', title, '--body', `$ ${first}\n% ${again}`, ...options);
  }

  /** The same, run to its end. */
  async work(...args: Parameters<Scene['ask']>) {
    const id = await this.ask(...args);
    await this.office.drain();
    return id;
  }

  async task(id: string) {
    const { text, report, ...summary } = await this.office.json('show', id);
    return { ...frontmatterOf(text), ...summary, text, report };
  }

  async states() {
    return (await this.office.json('changes')).map(({ state }) => state);
  }

  async needs() {
    return (await this.office.json('status')).attention.map(({ code }) => code);
  }
}
