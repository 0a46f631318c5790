// A daemon says what is wrong with Slack once in its log, and in a file for `status` for as long as it lasts.
import path from 'node:path';
import type { Logger } from 'pino';
import type { Workplace } from '../../engine/workplace.js';
import { badSetting } from '../../org/patrol/files.js';
import { seemsAlive } from '../../queue/desks.js';
import { parseRecord } from '../../queue/journal.js';
import { DISK_TROUBLE, tolerating } from '../../sys/errors.js';
import { readText } from '../../sys/read.js';
import { writeVolatile } from '../../sys/write.js';
import type { Problem, Words } from '../../task/problem.js';
import { NOBODY_ALLOWED, type SlackProblem, slackProblem } from './problems.js';
import { readCredentials, slackSettingsOf } from './settings.js';

/** What the daemon that last talked to Slack had to say. Earlier versions wrote no `code`. */
type Health = { desk: string; problems: (Words & { code?: string })[] };

const healthFileOf = ({ layout }: Workplace): string => path.join(layout.run, 'slack.json');

/** Every `status` runs this, so it reads files and calls nobody. */
export function slackProblems(workplace: Workplace): Problem[] {
  const { office } = workplace;
  const settings = slackSettingsOf(office);
  if (!settings) return [];
  if (settings.problem) {
    const { text: cause, remedy } = settings.problem.params;
    return [badSetting({ file: office.companyFile.path }, { cause, remedy }, { key: 'slack.settings' })];
  }
  return [...(settings.value.allow.length === 0 ? [NOBODY_ALLOWED] : []), ...connectionProblems(workplace)];
}

/** A running daemon knows best: it may have tokens that this shell lacks, or lack those that it has. */
function connectionProblems(workplace: Workplace): Problem[] {
  const [health] = parseRecord<Health>(readText(healthFileOf(workplace)) ?? '');
  const isCurrent = health && seemsAlive(workplace.layout, health.desk);
  const problem = !isCurrent && readCredentials().problem;
  if (problem) return [problem];
  return (health?.problems ?? []).map(({ code = 'slack', text, remedy }) =>
    slackProblem(code, isCurrent ? text : `When the office last ran: ${text}`, remedy),
  );
}

/** Each `source`, such as the socket or one kind of post, has at most one problem at a time. */
export class HealthReport {
  private readonly problems = new Map<string, SlackProblem>();
  private readonly warned = new Map<string, string | undefined>();

  constructor(
    private readonly workplace: Workplace,
    private readonly log: Logger,
  ) {}

  /** Only logs it: for what `status` can find out by itself. */
  warn(source: string, problem: SlackProblem | undefined): void {
    const isNews = problem && ![...this.warned.values()].includes(problem.key);
    if (isNews) this.log.warn(`${problem.params.text} → ${problem.params.remedy}`);
    this.warned.set(source, problem?.key);
  }

  set(source: string, problem: SlackProblem | undefined): void {
    if (problem?.key === this.problems.get(source)?.key) return;
    this.warn(source, problem);
    if (problem) this.problems.set(source, problem);
    else this.problems.delete(source);
    this.save();
  }

  /** Forgets the problems of an earlier connection. */
  restart(problem: SlackProblem | undefined): void {
    this.problems.clear();
    if (problem) this.problems.set('tokens', problem);
    this.save();
  }

  private save(): void {
    const distinct = new Map([...this.problems.values()].map(({ key, code, params }) => [key, { code, ...params }]));
    const health: Health = { desk: this.workplace.queue.openDesk?.name ?? '', problems: [...distinct.values()] };
    const [file, text] = [healthFileOf(this.workplace), JSON.stringify(health)];
    tolerating([...DISK_TROUBLE, 'ENOENT'], () => readText(file) === text || writeVolatile(file, text));
  }
}
