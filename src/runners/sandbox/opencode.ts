// What opencode needs inside a sandbox.

import path from 'node:path';
import type { Environment } from '../../sys/secrets/variables.js';
import { shellQuote } from '../../sys/text.js';
import { homeOf, jsonIn, textIn, unset } from '../logins/login.js';
import { cloudsOf, loginsOf, providerOf, settingsFiles, settingsIn } from '../logins/opencode.js';
import { cloudFiles } from './cloud-files.js';
import { type Data, dataOf, fresh, LENT, type Needs, type NeedsOf, only } from './needs.js';

const MODEL_SETTINGS = /^((small_)?model|provider|(en|dis)abled_providers)$/;
const CONVERSATION = '/run/conversation';

export const opencodeNeeds: NeedsOf = (spec, payer, { home, store }) => {
  const { env } = spec;
  const data = path.join(home, '.local/share/opencode');
  const read = (files: string[]): Data[] => files.map((file) => modelSettings(textIn(file), path.dirname(file), env));
  const recent = recentModel(env);
  // Snapshots are for undoing a step, and would be lost with the home.
  const own = [
    { $schema: 'https://opencode.ai/config.json', snapshot: false, model: recent },
    ...read(settingsFiles(env)),
  ];
  const overriding = [
    ...read(settingsIn(env.OPENCODE_CONFIG_DIR)),
    modelSettings(env.OPENCODE_CONFIG_CONTENT ?? '', homeOf(env), env),
  ];
  const provider = providerOf(env, spec) ?? recent?.split('/')[0];
  const isKeyGiven = spec.server || (spec.keyVariable && env[spec.keyVariable]);
  const logins = loginNeeds(isKeyGiven ? {} : loginsOf(env), payer.isLogin ? provider : '', store, data);
  return {
    ...logins,
    // It would add a .gitignore, and install packages for plugins, if it could write there.
    files: { ...logins.files, 'config/opencode.json': own.reduce(merged), 'config/.gitignore': '' },
    folders: { config: path.join(home, '.config/opencode') },
    mounts: [
      ...fresh(data, path.join(home, '.local/state/opencode')),
      // Not the working directory's settings, with which a run could ask for any cloud's login.
      ...cloudFiles(spec.server ? [] : cloudsOf(providerOf(env, { model: spec.model }) ?? recent), env),
    ],
    env: {
      ...unset(['OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR']),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(overriding.reduce(merged)),
      // The rest of its data folder holds git repositories, whose settings can name commands.
      OPENCODE_DB: `${CONVERSATION}/opencode.db`,
    },
    conversations: { inside: CONVERSATION },
  };
};

/**
 * Keys are copied. A subscription cannot be refreshed without a model call, so it needs a login of the office's own.
 * `provider` is undefined if it may be any.
 */
function loginNeeds(
  logins: Data,
  provider: string | undefined,
  store: string,
  data: string,
): Pick<Needs, 'files' | 'links' | 'officeLogin' | 'obstacle'> {
  const isSubscription = ([, login]: [string, unknown]): boolean => dataOf(login).type === 'oauth';
  const keys = Object.fromEntries(Object.entries(logins).filter((entry) => !isSubscription(entry)));
  const wanted = Object.keys(logins).filter((name) => !(name in keys) && (provider ?? name) === name);
  const folder = path.join(path.dirname(store), '_logins');
  const [file, inside] = [path.join(folder, 'opencode', 'auth.json'), path.join(data, 'auth.json')];
  const providers = wanted.filter((name) => jsonIn(file)[name]);
  if (providers.length > 0) return { files: {}, officeLogin: { file, inside, providers, beside: keys } };
  const canDoWithout = wanted.length === 0 || (!provider && Object.keys(keys).length > 0);
  const command = `XDG_DATA_HOME=${shellQuote(folder)} opencode auth login`;
  return {
    files: { 'auth.json': keys },
    links: [{ path: inside, target: `${LENT}/auth.json` }],
    obstacle: canDoWithout
      ? undefined
      : `opencode's subscription to ${wanted.join(' or ')} cannot be lent to a sandbox. Log in once more, for this office: ${command}`,
  };
}

/** With no model in its settings, it takes the one that was last chosen. */
function recentModel(env: Environment): string | undefined {
  const state = env.XDG_STATE_HOME || path.join(homeOf(env), '.local/state');
  const { providerID, modelID } = dataOf(dataOf(jsonIn(path.join(state, 'opencode/model.json')).recent)[0]);
  return providerID && modelID ? `${providerID}/${modelID}` : undefined;
}

const STRING = /"(?:[^"\\]|\\.)*"/.source;

/** `text` is JSON with comments and trailing commas. A `{file:…}` in it is read now, from `folder`. */
function modelSettings(text: string, folder: string, env: Environment): Data {
  const without = (json: string, pattern: RegExp): string =>
    json.replace(new RegExp(`(${STRING})|${pattern.source}`, 'g'), '$1');
  let all: Data;
  try {
    all = dataOf(JSON.parse(without(without(text, /\/\/.*|\/\*[\s\S]*?\*\//), /,(?=\s*[\]}])/)));
  } catch {
    return {};
  }
  const build = only(dataOf(all.agent).build, /^(model|variant)$/);
  const kept = { ...only(all, MODEL_SETTINGS), ...(Object.keys(build).length > 0 && { agent: { build } }) };
  const withFiles = (value: string): string =>
    value.replace(/\{file:([^}]+)\}/g, (_, file: string) =>
      textIn(
        path.resolve(
          folder,
          file.replace(/^~(?=\/)/, () => homeOf(env)),
        ),
      ),
    );
  return JSON.parse(JSON.stringify(kept, (_, value) => (typeof value === 'string' ? withFiles(value) : value)));
}

function merged(earlier: Data, later: Data): Data {
  const isTable = (value: unknown): boolean => value === dataOf(value) && !Array.isArray(value);
  const entries = Object.entries(later).map(([key, value]) => [
    key,
    isTable(value) ? merged(dataOf(earlier[key]), dataOf(value)) : value,
  ]);
  return { ...earlier, ...Object.fromEntries(entries) };
}
