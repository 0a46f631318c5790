// What Claude Code needs inside a sandbox.

import path from 'node:path';
import type { Environment } from '../../sys/secrets/variables.js';
import { findTranscript } from '../claude-transcript.js';
import {
  claudeDirectory,
  claudeLogin,
  cloudsOf,
  consoleKeyOf,
  credentialsFile,
  LOGIN_TOKEN,
  settingsArguments,
  settingsOf,
} from '../logins/claude.js';
import { jsonIn } from '../logins/login.js';
import { cloudFiles, namedFiles } from './cloud-files.js';
import { dataOf, fresh, LENT, type LentLogin, type NeedsOf, only } from './needs.js';

const MODEL_SETTINGS =
  /^(model|fallbackModel|availableModels|modelOverrides|effortLevel|alwaysThinkingEnabled|forceLogin\w+)$/;
/** Besides those that it is passed from the environment. */
const MODEL_VARIABLES = [
  /^(MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING\w*|CLAUDE_CODE_(SUBAGENT_MODEL|EFFORT_LEVEL|EXTRA_BODY))$/,
  /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS)$/i,
];
const CERTIFICATES = ['NODE_EXTRA_CA_CERTS', 'CLAUDE_CODE_CLIENT_CERT', 'CLAUDE_CODE_CLIENT_KEY'];

export const claudeNeeds: NeedsOf = ({ env, args, server }, payer, { home }) => {
  const inside = path.join(home, '.claude');
  const own = jsonIn(path.join(claudeDirectory(env), 'settings.json'));
  // Not the working directory's settings, in which a run could name any file.
  const inForce = { ...env, ...settingsOf(env, { args }).env } as Environment;
  const clouds = server ? [] : cloudsOf(inForce).map(({ cloud }) => cloud);
  const variables = only(own.env, ...claudeLogin.variables(env, { args }), ...MODEL_VARIABLES);
  // Inside, these commands would find neither their scripts nor a password manager.
  const helpers = (server ? [] : [clouds.includes('aws') ? 'awsCredentialExport' : 'apiKeyHelper']).filter(
    (name) => own[name],
  );
  const settings = {
    ...only(own, MODEL_SETTINGS),
    ...Object.fromEntries(helpers.map((name) => [name, `cat ${LENT}/${name}`])),
    env: { ...variables, CLAUDE_CONFIG_DIR: undefined, CLAUDE_CODE_DISABLE_AUTO_MEMORY: undefined },
  };
  const needsLogin = payer.isLogin && !inForce[LOGIN_TOKEN];
  const hasSubscription = dataOf(jsonIn(credentialsFile(env)).claudeAiOauth).accessToken;
  return {
    files: { 'settings.json': settings },
    keyCommands: Object.fromEntries(helpers.map((name) => [name, ['/bin/sh', '-c', String(own[name])]])),
    login: needsLogin && hasSubscription ? subscription(env) : undefined,
    mounts: [
      ...fresh(inside),
      ...cloudFiles(clouds, inForce),
      ...namedFiles(...CERTIFICATES.map((name) => inForce[name]), ...settingsArguments(args)),
    ],
    links: [{ path: path.join(inside, 'settings.json'), target: `${LENT}/settings.json` }],
    env: {
      CLAUDE_CONFIG_DIR: inside,
      CLAUDE_SECURESTORAGE_CONFIG_DIR: LENT,
      // Its memory lies among the conversations, and would be sent as instructions.
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      ...(needsLogin && !hasSubscription && { ANTHROPIC_API_KEY: consoleKeyOf(env) }),
    },
    conversations: {
      inside: path.join(inside, 'projects'),
      earlier(session) {
        const folder = path.join(claudeDirectory(env), 'projects');
        return { folder, file: findTranscript(folder, session) };
      },
    },
  };
};

function subscription(env: Environment): LentLogin {
  return {
    original: credentialsFile(env),
    name: '.credentials.json',
    // The file also holds the logins of the owner's MCP servers.
    read({ claudeAiOauth }) {
      const { refreshToken, ...rest } = dataOf(claudeAiOauth);
      return { copy: { claudeAiOauth: rest }, expiresAt: refreshToken ? Number(rest.expiresAt) : undefined };
    },
    refreshArgs: [
      ...['-p', '/usage', '--no-session-persistence'],
      ...['--strict-mcp-config', '--settings', '{"disableAllHooks":true}'],
    ],
  };
}
