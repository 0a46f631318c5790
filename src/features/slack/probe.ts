// Asks Slack itself whether the settings work. It posts nothing and opens no socket.
import type { Office } from '../../office/office.js';
import { SECOND } from '../../sys/clock.js';
import { messageOf } from '../../sys/errors.js';
import { fetchWhole } from '../../sys/http.js';
import { NOBODY_ALLOWED, refusedBySlack, type Trouble, unreachable } from './problems.js';
import { readCredentials, slackSettingsOf } from './settings.js';

const NOT_SET_UP: Trouble = {
  text: '_shared/COMPANY.md has no "slack:" section.',
  remedy: 'follow the steps of: intray slack manifest',
};

/** Empty when all is well. */
export async function probeSlack(office: Office): Promise<Trouble[]> {
  const settings = slackSettingsOf(office);
  const credentials = readCredentials();
  if (!settings?.value || !credentials.value) {
    return [settings ? settings.problem : NOT_SET_UP, credentials.problem].flatMap((problem) => problem ?? []);
  }
  const { channel, allow } = settings.value;
  const { apiUrl, botToken, appToken } = credentials.value;
  const ask = async (method: string, token: string, args: Record<string, string> = {}): Promise<Trouble[]> => {
    const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: new URLSearchParams(args) };
    const response = await fetchWhole(apiUrl + method, request, { timeout: 10 * SECOND });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const { error } = (await response.json()) as { error?: string };
    return error ? [refusedBySlack(method, error, channel)] : [];
  };
  const found = await Promise.all([
    ask('conversations.history', botToken, { channel, limit: '1' }),
    ask('apps.connections.open', appToken),
  ]).catch((error: Error) => [unreachable(messageOf(error))]);
  return [...found.flat(), ...(allow.length === 0 ? [NOBODY_ALLOWED] : [])];
}
