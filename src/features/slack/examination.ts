import type { Workplace } from '../../engine/workplace.js';
import { stat } from '../../sys/read.js';
import { secretsFile } from '../../sys/secrets/file.js';
import { shellQuote } from '../../sys/text.js';
import { fault, fine, inEnglish, type Problem, warning } from '../../task/problem.js';
import { slackProblems } from './needs.js';
import { probeSlack } from './probe.js';
import { readCredentials, slackSettingsOf } from './settings.js';

/** For `doctor`. It asks Slack itself, which alone can tell of a bad token while no daemon runs. */
export async function examineSlack(workplace: Workplace): Promise<Problem[]> {
  if (!slackSettingsOf(workplace.office)?.value) return [];
  const known = slackProblems(workplace).map(inEnglish);
  // A running daemon may have tokens that this shell lacks.
  const canAsk = readCredentials().value !== undefined;
  const found = canAsk ? await probeSlack(workplace.office) : known;
  const others = known.filter((item) => !found.some(({ text }) => item.text.endsWith(text)));
  const allWell = canAsk ? 'Both tokens work, and the bot can read its channel' : 'The daemon reports no trouble';
  return [
    ...(found.length === 0 ? [fine('slack', allWell)] : []),
    ...found.map(({ text, remedy }) => fault('slack', text, remedy)),
    ...others.map(({ text, remedy }) => warning('slack', text, remedy)),
    ...exposedTokens(),
  ];
}

function exposedTokens(): Problem[] {
  const file = secretsFile();
  const isExposed = ((stat(file)?.mode ?? 0) & 0o044) !== 0;
  return isExposed ? [warning('slack', `Other users may read ${file}`, `chmod 600 ${shellQuote(file)}`)] : [];
}
