// A real repository with a remote, and stand-ins for the programs that would need an account.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { intrayBin, start, temporaryDirectory, until } from '../support/office.js';

export const forgeScript = path.join(import.meta.dirname, 'forge.sh');
export const stateOf = (currentPhase: string, currentPhaseStatus: string, more = {}) =>
  JSON.stringify({ currentPhase, currentPhaseStatus, timestamps: { lastUpdated: '2026-01-01T00:00:00Z' }, ...more });
export const link = (id: number | string, repo = 'app') => `https://github.com/acme/${repo}/issues/${id}`;
export const queueOf = (...ids: number[]) => `tasks:\n${ids.map((id) => `  - url: ${link(id)}\n`).join('')}`;

/** Prints what `say` holds, once; otherwise runs forge, and reports success as Claude Code does. */
const CLAUDE = `
if [ "$2" = /context ]; then cat "$FORGE_SCENE/init" || echo '{"slash_commands":["claude-forge:forge"]}'; exit; fi
arguments=$(sed 's|.*"content":"/forge \\([^"]*\\)".*|\\1|')
env > "$FORGE_SCENE/env"
export FORGE_INSTRUCTIONS=/dev/null
for one; do [ "$last" != --append-system-prompt-file ] || FORGE_INSTRUCTIONS=$one; last=$one; done
[ -e "$FORGE_SCENE/say" ] || sh '${forgeScript}' $arguments 3>&1 >&2
if [ -e "$FORGE_SCENE/say" ]; then cat "$FORGE_SCENE/say"; rm "$FORGE_SCENE/say"; exit; fi
echo '{"type":"result","subtype":"success","is_error":false,"result":"Over to you."}'`;

/** A branch that was pushed has a pull request: 100 more than its issue. */
const GH = `
git rev-parse -q --verify "origin/$4" > /dev/null || { echo '[]'; exit; }
echo "[{\\"number\\":999,\\"state\\":\\"CLOSED\\"},{\\"number\\":$((100 + $(echo "$4" | tr -dc 0-9))),\\"state\\":\\"OPEN\\"}]"`;

export class Scene {
  readonly root = temporaryDirectory();
  readonly repo = path.join(this.root, 'my app');
  env: Record<string, string> = {
    PATH: `${this.root}/bin:/usr/bin:/bin`,
    HOME: this.root,
    TZ: 'UTC',
    FORGE_SCENE: this.root,
  };

  constructor(queue?: string) {
    this.put('.gitconfig', '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n');
    this.program('claude', CLAUDE);
    this.program('gh', GH);
    this.sh('git init -q --bare remote.git && git clone -q remote.git "my app" 2>&1', this.root);
    this.sh('echo app > README && git add -A && git commit -qm Start && git push -qu origin main');
    if (queue) this.queue = queue;
  }

  get queue() {
    return this.get('my app/.specs/queue.yaml');
  }

  set queue(text: string) {
    this.put('my app/.specs/queue.yaml', text);
  }

  /** As an ordinary YAML parser reads them. */
  get tasks() {
    return load(this.queue).tasks;
  }

  /** The arguments of each /forge. */
  get calls() {
    return this.get('calls').split('\n').filter(Boolean);
  }

  put(file: string, text: string, mode?: number) {
    fs.mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
    fs.writeFileSync(path.join(this.root, file), text, { mode });
  }

  get(file: string) {
    return fs.existsSync(path.join(this.root, file)) ? fs.readFileSync(path.join(this.root, file), 'utf8') : '';
  }

  program(name: string, script: string) {
    this.put(`bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  }

  sh(script: string, cwd = this.repo) {
    return execFileSync('sh', ['-ec', script], { cwd, env: this.env, encoding: 'utf8' }).trim();
  }

  /** Someone else pushes to main. */
  upstream(script: string) {
    this.sh(
      `rm -rf other; git clone -q remote.git other; cd other; ${script}; git add -A; git commit -qm More; git push -q`,
      this.root,
    );
  }

  /** Waits until forge is at `gate NAME`, and gives its process id. */
  async at(gate: string) {
    return Number(await until(() => this.get(`at-${gate}`)));
  }

  start(...args: string[]) {
    return start([process.execPath, intrayBin, 'batch', ...args], { cwd: this.repo, env: this.env });
  }

  batch(...args: string[]) {
    return this.start(...args).ended;
  }
}
