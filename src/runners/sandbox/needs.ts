// What an agent CLI needs inside a sandbox, where it sees nothing of the owner's home.

import type { Link } from '../../sys/sandbox/resolve.js';
import type { Mount, Sandbox } from '../../sys/sandbox/sandbox.js';
import type { Environment } from '../../sys/secrets/variables.js';
import type { Payer } from '../logins/login.js';
import type { RunSpec } from '../runner.js';

/** Where a run finds what it is lent. It cannot write there. */
export const LENT = '/run/lent';

export type Data = Record<string, unknown>;

/** Finding out reads the owner's files, and changes nothing. */
export type NeedsOf = (
  spec: Omit<RunSpec, 'prompt' | 'emit'>,
  payer: Payer,
  place: Pick<Sandbox, 'home' | 'store'>,
) => Needs;

export type Needs = {
  /** Why it cannot work in a sandbox, and what the owner can do about it. */
  obstacle?: string;
  /** By their paths in `LENT`. Data is written as TOML or JSON, as the name says. */
  files: Record<string, Data | string>;
  /** Commands of the owner's that print a key. They run outside, and their output is lent under these names. */
  keyCommands?: Record<string, string[]>;
  login?: LentLogin;
  officeLogin?: OfficeLogin;
  /** Folders of `LENT` that also appear elsewhere, read-only. */
  folders?: Record<string, string>;
  mounts: Mount[];
  links?: Link[];
  env: Environment;
  /** Arguments with which it must succeed inside, or else there is this obstacle. */
  probe?: { args: string[]; obstacle: string };
  conversations: {
    /** The folder inside in which it keeps them. */
    inside: string;
    /** One that began with no sandbox: the same folder of the owner's, and its file there. */
    earlier?(session: string): { folder: string; file: string | undefined };
  };
};

/** A login of the owner's. A refresh token works only once, so a run that used it would log the owner out. */
export type LentLogin = {
  original: string;
  /** Of the copy, in `LENT`. */
  name: string;
  /** The copy has no refresh token. `expiresAt` is absent if it cannot be refreshed. */
  read(stored: Data): { copy: Data; expiresAt?: number };
  /** Arguments with which the CLI refreshes a login that is about to expire, and calls no model. */
  refreshArgs: string[];
};

/** Logins that were made for the office, and that its runs refresh themselves. */
export type OfficeLogin = {
  file: string;
  /** Where the CLI looks for them. */
  inside: string;
  /** Which of those in `file` this run gets. */
  providers: string[];
  /** Other logins, which go in the same file inside. */
  beside: Data;
};

export function dataOf(value: unknown): Data {
  return typeof value === 'object' && value !== null ? (value as Data) : {};
}

/** The entries whose names match. */
export function only(data: unknown, ...patterns: RegExp[]): Data {
  const isKept = ([name]: [string, unknown]): boolean => patterns.some((pattern) => pattern.test(name));
  return Object.fromEntries(Object.entries(dataOf(data)).filter(isKept));
}

/** The CLI's own folders start empty even for a role that is shown the whole home. */
export const fresh = (...folders: string[]): Mount[] => folders.map((folder) => ({ path: folder, access: 'fresh' }));
