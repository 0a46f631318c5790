// The folder of settings and tokens that one run is lent, kept up to date from outside for as long as the run lasts.

import fs from 'node:fs';
import path from 'node:path';
import { stringify } from 'smol-toml';
import { DAY, MINUTE, SECOND, within } from '../../sys/clock.js';
import { messageOf } from '../../sys/errors.js';
import { formatIdentity, identityOf, livenessOf, parseIdentity } from '../../sys/processes/table.js';
import { randomToken } from '../../sys/random.js';
import { list, readText, stat } from '../../sys/read.js';
import type { Mount } from '../../sys/sandbox/sandbox.js';
import { makeDirectory, removeTree, replaceVolatile, writeVolatile } from '../../sys/write.js';
import { type CliStart, outputOutside } from '../agent/cli.js';
import { parseLine } from '../agent/lines.js';
import { jsonIn } from '../logins/login.js';
import { type Data, LENT, type Needs } from './needs.js';
import { exchangeTokens } from './office-login.js';
import { isDue, refresh } from './refresh.js';

const POLL_MS = 100;
const RETRY_MS = 30 * SECOND;
/** The CLIs ask for a key again every five minutes. */
const KEY_LASTS_MS = 2 * MINUTE;
/** How long the end of a run waits for a refresh, which then goes on by itself. */
const CLOSING_MS = 5 * SECOND;
const LONGER_THAN_ANY_RUN_MS = 7 * DAY;

export class Loan {
  /** Changes whenever a token or a key does. */
  version = 0;
  private readonly folder: string;
  private readonly written = new Map<string, string>();
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private readonly stopped: Promise<unknown>;
  private expiresAt: number | undefined;
  private refreshedAt = -Infinity;
  private keysAt = -Infinity;
  private renewal: Promise<unknown> | undefined;
  private poller: NodeJS.Timeout | undefined;

  constructor(
    private readonly needs: Needs,
    private readonly spec: CliStart,
    store: string,
    signal: AbortSignal,
  ) {
    this.signal = AbortSignal.any([signal, this.closing.signal]);
    this.stopped = new Promise((resolve) => this.signal.addEventListener('abort', resolve));
    this.folder = newFolder(path.join(store, 'lent'));
  }

  get mounts(): Mount[] {
    const { folders = {}, officeLogin } = this.needs;
    const places = Object.entries({ '': LENT, ...folders });
    return [
      ...places.map(([name, place]): Mount => ({ path: place, access: 'read', source: this.pathOf(name) })),
      ...(officeLogin ? [{ path: officeLogin.inside, access: 'write', source: this.officeCopy } as const] : []),
    ];
  }

  /** Gives what is wrong, if there is a key that cannot be had. */
  async open(): Promise<string | undefined> {
    for (const [name, content] of Object.entries(this.needs.files)) this.write(name, content);
    this.spec.secrets.learn(this.needs.env);
    this.copyLogins();
    await this.renew(isDue(this.expiresAt));
    this.poller = setInterval(() => this.poll(), POLL_MS);
    const [, failed] = Object.entries(this.needs.keyCommands ?? {}).find(([name]) => !this.written.has(name)) ?? [];
    return failed && `The command that its settings name for a key printed none: ${failed.join(' ')}`;
  }

  /** The provider has refused what the run was lent, perhaps before its time. */
  async afterRefusal(refusedVersion: number): Promise<void> {
    await Promise.race([this.renewal, this.stopped]);
    this.copyLogins();
    if (this.version === refusedVersion) await this.renew(this.expiresAt !== undefined);
  }

  async close(): Promise<void> {
    clearInterval(this.poller);
    try {
      if (this.needs.officeLogin) this.copyLogins();
    } finally {
      this.closing.abort();
      removeTree(this.folder);
      if (this.renewal) await within(CLOSING_MS, this.renewal);
    }
  }

  private poll(): void {
    try {
      this.copyLogins();
    } catch {
      // The next look tries again, and the run has its last copy meanwhile.
    }
    const isRefreshDue = isDue(this.expiresAt) && Date.now() - this.refreshedAt > RETRY_MS;
    if (!this.renewal && (isRefreshDue || Date.now() - this.keysAt > KEY_LASTS_MS)) void this.renew(isRefreshDue);
  }

  /** Never fails: the token that the run has may still be good. */
  private async renew(withRefresh: boolean): Promise<void> {
    if (this.signal.aborted) return;
    this.renewal = this.fetchAgain(withRefresh)
      .catch((error) => {
        if (!this.signal.aborted)
          this.spec.emit({ type: 'note', text: `! The login could not be renewed: ${messageOf(error)}` });
      })
      .finally(() => {
        [this.renewal, this.keysAt] = [undefined, Date.now()];
        if (withRefresh) this.refreshedAt = Date.now();
      });
    await Promise.race([this.renewal, this.stopped]);
  }

  private async fetchAgain(withRefresh: boolean): Promise<void> {
    const { login, keyCommands = {} } = this.needs;
    if (login && withRefresh) await refresh(login, this.written.get(login.name) ?? '', this.spec, this.signal);
    this.copyLogins();
    for (const [name, argv] of Object.entries(keyCommands)) {
      const key = (await outputOutside(this.spec.env, argv, this.signal))?.trim();
      if (!key) continue;
      this.spec.secrets.learn(parseLine(key) ?? { key });
      this.write(name, key);
    }
  }

  private copyLogins(): void {
    if (this.closing.signal.aborted) return;
    const { login, officeLogin } = this.needs;
    if (officeLogin) this.noteChange('', exchangeTokens(officeLogin, this.officeCopy));
    const stored = login ? jsonIn(login.original) : {};
    // An empty one is being written.
    if (!login || Object.keys(stored).length === 0) return;
    const { copy, expiresAt } = login.read(stored);
    this.expiresAt = expiresAt;
    this.write(login.name, copy);
  }

  private write(name: string, content: Data | string): void {
    const text = textOf(name, content);
    if (this.closing.signal.aborted || this.written.get(name) === text) return;
    makeDirectory(path.dirname(this.pathOf(name)));
    replaceVolatile(this.pathOf(name), text, 0o600);
    this.noteChange(name, content);
  }

  private noteChange(name: string, content: Data | string): void {
    const text = textOf(name, content);
    if (this.written.get(name) === text) return;
    this.spec.secrets.learn(content);
    this.written.set(name, text);
    this.version++;
  }

  private pathOf(name: string): string {
    return path.join(this.folder, 'files', name);
  }

  private get officeCopy(): string {
    return path.join(this.folder, 'office-login.json');
  }
}

function textOf(name: string, content: Data | string): string {
  if (typeof content === 'string') return content;
  return name.endsWith('.toml') ? stringify(content) : JSON.stringify(content);
}

/** It also deletes those of daemons that were killed. */
function newFolder(parent: string): string {
  const holderOf = (name: string): string => path.join(parent, name, 'holder');
  const isLeft = (name: string): boolean => {
    const liveness = livenessOf(parseIdentity(readText(holderOf(name))));
    const age = Date.now() - (stat(path.join(parent, name))?.mtimeMs ?? Date.now());
    return liveness === 'dead' || (liveness === 'unknown' && age > LONGER_THAN_ANY_RUN_MS);
  };
  for (const name of list(parent).filter(isLeft)) removeTree(path.join(parent, name));
  const name = randomToken();
  makeDirectory(path.join(parent, name));
  fs.chmodSync(path.join(parent, name), 0o700);
  writeVolatile(holderOf(name), formatIdentity(identityOf(process.pid)));
  return path.join(parent, name);
}
