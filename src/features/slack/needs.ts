// Every `status` runs this, so it reads files and calls nobody.
import type { Attention } from '../../engine/attention.js';
import type { Workplace } from '../../engine/workplace.js';
import type { LaneSource } from '../../ops/lanes/attention.js';
import { seemsAlive } from '../../queue/desks.js';
import { parseRecord } from '../../queue/journal.js';
import { readText } from '../../sys/read.js';
import { type Health, healthFileOf, NOBODY_ALLOWED, type Problem } from './problems.js';
import { readCredentials, slackSettingsOf } from './settings.js';

export const slackAttention: LaneSource = (workplace): Attention[] => {
  const { office } = workplace;
  const settings = slackSettingsOf(office);
  if (!settings) return [];
  if (settings.problem) {
    return [{ ...settings.problem, kind: 'settings', key: 'slack.settings', file: office.companyFile.path }];
  }
  const problems = [...(settings.value.allow.length === 0 ? [NOBODY_ALLOWED] : []), ...linkProblems(workplace)];
  return problems.map((problem) => ({ ...problem, kind: 'slack', key: `slack.${problem.text}` }));
};

/** A running daemon knows best: it may have tokens that this shell lacks, or lack those that it has. */
function linkProblems({ layout }: Workplace): Problem[] {
  const [health] = parseRecord<Health>(readText(healthFileOf(layout)) ?? '');
  if (health && seemsAlive(layout, health.desk)) return health.problems;
  const { problem } = readCredentials();
  if (problem) return [problem];
  return (health?.problems ?? []).map(({ text, remedy }) => ({ text: `When the office last ran: ${text}`, remedy }));
}
