// A run refreshes the office's own login in a copy. Only newer tokens are taken back from it: any other entry that a
// run added could make later runs load settings from a server.

import { exists } from '../../sys/read.js';
import { replaceVolatile, writeVolatile } from '../../sys/write.js';
import { jsonIn } from '../logins/login.js';
import { type Data, dataOf, type OfficeLogin } from './needs.js';

/** Brings the office's file and the run's copy to the newest tokens of either. Gives what the copy then holds. */
export function exchangeTokens({ file, providers, beside }: OfficeLogin, copyFile: string): Data {
  const [office, copy] = [jsonIn(file), jsonIn(copyFile)];
  const expiryIn = (logins: Data, provider: string): number => Number(dataOf(logins[provider]).expires);
  for (const provider of providers) {
    const { access, refresh, expires } = dataOf(copy[provider]);
    const isWhole = typeof access === 'string' && typeof refresh === 'string' && typeof expires === 'number';
    if (!isWhole || !(expires > expiryIn(office, provider))) continue;
    office[provider] = { ...dataOf(office[provider]), access, refresh, expires };
    replaceVolatile(file, JSON.stringify(office), 0o600);
  }
  const wanted = { ...beside, ...Object.fromEntries(providers.map((provider) => [provider, office[provider]])) };
  const isBehind = providers.some((provider) => expiryIn(office, provider) > expiryIn(copy, provider));
  // In place, since the file itself is mounted.
  if (isBehind || !exists(copyFile)) writeVolatile(copyFile, JSON.stringify(wanted), 0o600);
  return wanted;
}
