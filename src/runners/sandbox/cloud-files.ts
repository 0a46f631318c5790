// The files that hold a cloud provider's login. Only a run that uses that provider is shown them.

import path from 'node:path';
import { type Mount, readable } from '../../sys/sandbox/sandbox.js';
import type { Environment } from '../../sys/secrets/variables.js';
import { type Cloud, homeOf } from '../logins/login.js';

const FILES: Record<Cloud, (env: Environment, home: string) => (string | undefined)[]> = {
  aws(env, home) {
    const hasKey = env.AWS_BEARER_TOKEN_BEDROCK || (env.AWS_ACCESS_KEY_ID && !env.AWS_PROFILE);
    const logins = [
      env.AWS_SHARED_CREDENTIALS_FILE || path.join(home, '.aws/credentials'),
      path.join(home, '.aws/sso/cache'),
      env.AWS_WEB_IDENTITY_TOKEN_FILE,
      env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE,
    ];
    return [env.AWS_CONFIG_FILE || path.join(home, '.aws/config'), env.AWS_CA_BUNDLE, ...(hasKey ? [] : logins)];
  },
  google: (env, home) => [
    env.GOOGLE_APPLICATION_CREDENTIALS ||
      path.join(env.CLOUDSDK_CONFIG || path.join(home, '.config/gcloud'), 'application_default_credentials.json'),
  ],
  azure(env, home) {
    if (env.ANTHROPIC_FOUNDRY_API_KEY || env.AZURE_API_KEY || env.AZURE_CLIENT_SECRET) return [];
    const named = env.AZURE_FEDERATED_TOKEN_FILE || env.AZURE_CLIENT_CERTIFICATE_PATH;
    const folder = env.AZURE_CONFIG_DIR || path.join(home, '.azure');
    return named ? [named] : ['azureProfile.json', 'msal_token_cache.json'].map((name) => path.join(folder, name));
  },
};

/** `env` must hold nothing that a run could have chosen. */
export function cloudFiles(clouds: Cloud[], env: Environment): Mount[] {
  return namedFiles(...clouds.flatMap((cloud) => FILES[cloud](env, homeOf(env))));
}

/** A relative path is one in the working directory, which is seen already. */
export function namedFiles(...files: unknown[]): Mount[] {
  return readable(...files.filter((file): file is string => typeof file === 'string' && path.isAbsolute(file)));
}
