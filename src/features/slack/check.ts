// Asks Slack itself whether the settings work. It posts nothing and opens no socket.

import * as v from 'valibot';
import type { Workplace } from '../../engine/workplace.js';
import type { Office } from '../../office/office.js';
import { operation, people } from '../../ops/base/operation.js';
import { SECOND } from '../../sys/clock.js';
import { messageOf } from '../../sys/errors.js';
import { fetchWhole } from '../../sys/http.js';
import { stat } from '../../sys/read.js';
import { secretsFile } from '../../sys/secrets/variables.js';
import { shellQuote } from '../../sys/text.js';
import { fault, fine, inEnglish, type Problem, warning } from '../../task/problem.js';
import { slackProblems } from './health.js';
import { NOBODY_ALLOWED, refusedBySlack, type SlackProblem, slackProblem, unreachable } from './problems.js';
import { readCredentials, slackSettingsOf } from './settings.js';

const ALL_WELL = 'Both tokens work, and the bot can read its channel';
const NOT_SET_UP = slackProblem(
  'slack.not-set-up',
  '_shared/COMPANY.md has no "slack:" section.',
  'follow the steps of: intray slack manifest',
);

/** Empty when all is well. */
async function probeSlack(office: Office): Promise<SlackProblem[]> {
  const settings = slackSettingsOf(office);
  const credentials = readCredentials();
  if (!settings?.value || !credentials.value) {
    return [settings ? settings.problem : NOT_SET_UP, credentials.problem].flatMap((problem) => problem ?? []);
  }
  const { channel, allow } = settings.value;
  const { apiUrl, botToken, appToken } = credentials.value;
  const ask = async (method: string, token: string, args: Record<string, string> = {}): Promise<SlackProblem[]> => {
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

/** For `doctor`. It asks Slack itself, which alone can tell of a bad token while no daemon runs. */
export async function examineSlack(workplace: Workplace): Promise<Problem[]> {
  if (!slackSettingsOf(workplace.office)?.value) return [];
  const known = slackProblems(workplace);
  // A running daemon may have tokens that this shell lacks.
  const canAsk = readCredentials().value !== undefined;
  const found = canAsk ? await probeSlack(workplace.office) : known;
  const others = known.filter((problem) => !found.some(({ code }) => code === problem.code));
  const file = secretsFile();
  const isExposed = ((stat(file)?.mode ?? 0) & 0o044) !== 0;
  return [
    ...(found.length === 0 ? [fine('slack', canAsk ? ALL_WELL : 'The daemon reports no trouble')] : []),
    ...found.map(inEnglish).map(({ text, remedy }) => fault('slack', text, remedy)),
    ...others.map(inEnglish).map(({ text, remedy }) => warning('slack', text, remedy)),
    ...(isExposed ? [warning('slack', `Other users may read ${file}`, `chmod 600 ${shellQuote(file)}`)] : []),
  ];
}

export const slackCheck = operation({
  name: 'slack check',
  summary: 'Try the tokens and the channel against Slack. It posts nothing',
  input: v.strictObject({}),
  allowed: people,
  async run({ workplace }) {
    const problems = (await probeSlack(workplace.office)).map(inEnglish);
    return { ok: problems.length === 0, problems };
  },
  cli: {
    examples: ['intray slack check'],
    print({ ok, problems }, page) {
      if (ok) page.line(`${ALL_WELL}.`, 'green');
      for (const { text, remedy } of problems) page.line(text).line(`  → ${remedy}`, 'dim');
    },
    exitCode: ({ ok }) => (ok ? 0 : 1),
  },
});
