// How a CLI reaches its provider: the variables that it needs, and whose money it spends.
import os from 'node:os';
import type { Environment } from '../../sys/secrets/variables.js';
import { parseLine } from '../agent/lines.js';
import { bytesIn } from '../agent/records.js';
import type { RunSpec } from '../runner.js';

/** What, besides the environment and the user's own settings, can choose a provider. */
export type Choices = Partial<Pick<RunSpec, 'cwd' | 'model' | 'args' | 'keyVariable'>>;

export type Payer = {
  /** Completes "paid by". Absent if neither a login nor a key was found. */
  name?: string;
  /** The changes to the CLI's environment that make it so. */
  env?: Environment;
  /** It is the CLI's own login. */
  isLogin?: boolean;
};

/** Whether the CLI exits with 0 when it is given these arguments. */
export type Ask = (args: string[], env: Environment) => Promise<boolean>;

export type Login = {
  /** The variables that its logins and settings use. */
  variables(source: Environment, choices?: Choices): RegExp[];
  /** The key that `keyVariable` names, or else the CLI's login, or else a key that happens to be exported. */
  payer(env: Environment, choices: Choices, ask: Ask): Payer | Promise<Payer>;
};

export const CLOUD_VARIABLES = {
  aws: /^AWS_/,
  google: /^(CLOUD_ML_REGION$|GCLOUD_PROJECT$|GCP_PROJECT$|CLOUDSDK_|VERTEX_|GOOGLE_(APPLICATION|CLOUD|VERTEX)_)/,
  azure: /^AZURE_/,
};

export type Cloud = keyof typeof CLOUD_VARIABLES;

export function unset(names: readonly string[]): Environment {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

export function byKey(variable: string | undefined, env?: Environment): Payer {
  return { name: variable && `the key in ${variable}`, env };
}

/** `keys` are exported, and would replace the login. */
export function byLogin(keys: readonly string[]): Payer {
  const aside = keys.length > 0 ? `, not ${keys.join(' or ')}, which no "api_key_env" names` : '';
  return { name: `its login${aside}`, env: unset(keys), isLogin: true };
}

export function homeOf(env: Environment): string {
  return env.HOME || os.homedir();
}

const LARGEST_SETTINGS = 64 * 1024 * 1024;

/** A CLI's own file, which may lie where a run can write. What is wrong with it is for that CLI to report. */
export function textIn(file: string): string {
  return bytesIn(file, { largest: LARGEST_SETTINGS })?.toString().trim() ?? '';
}

export function jsonIn(file: string): Record<string, unknown> {
  return { ...parseLine(textIn(file)) };
}
