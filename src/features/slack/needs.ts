// Every `status` runs this, so it reads files and calls nobody.

import type { Workplace } from '../../engine/workplace.js';
import { badSetting } from '../../org/patrol/files.js';
import { seemsAlive } from '../../queue/desks.js';
import { parseRecord } from '../../queue/journal.js';
import { readText } from '../../sys/read.js';
import { type Problem, plainProblem } from '../../task/problem.js';
import { type Health, healthFileOf, NOBODY_ALLOWED, type Trouble } from './problems.js';
import { readCredentials, slackSettingsOf } from './settings.js';

export function slackProblems(workplace: Workplace): Problem[] {
  const { office } = workplace;
  const settings = slackSettingsOf(office);
  if (!settings) return [];
  if (settings.problem) {
    const { text: cause, remedy } = settings.problem;
    return [badSetting({ file: office.companyFile.path }, { cause, remedy }, { key: 'slack.settings' })];
  }
  const troubles = [...(settings.value.allow.length === 0 ? [NOBODY_ALLOWED] : []), ...linkProblems(workplace)];
  return troubles.map((trouble) => plainProblem('slack', {}, trouble, { key: `slack.${trouble.text}` }));
}

/** A running daemon knows best: it may have tokens that this shell lacks, or lack those that it has. */
function linkProblems({ layout }: Workplace): Trouble[] {
  const [health] = parseRecord<Health>(readText(healthFileOf(layout)) ?? '');
  if (health && seemsAlive(layout, health.desk)) return health.problems;
  const { problem } = readCredentials();
  if (problem) return [problem];
  return (health?.problems ?? []).map(({ text, remedy }) => ({ text: `When the office last ran: ${text}`, remedy }));
}
