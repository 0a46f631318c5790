// Says what is wrong with Slack: once in the log, and in a file for `status` for as long as it lasts.
import type { Logger } from 'pino';
import type { Workplace } from '../../engine/workplace.js';
import { DISK_TROUBLE, tolerating } from '../../sys/errors.js';
import { readText } from '../../sys/read.js';
import { writeVolatile } from '../../sys/write.js';
import { type Health, healthFileOf, type Trouble } from './problems.js';

export class HealthReport {
  private readonly problems = new Map<string, Trouble>();
  private readonly warned = new Map<string, string | undefined>();

  constructor(
    private readonly workplace: Workplace,
    private readonly log: Logger,
  ) {}

  /** For what `status` can find out by itself. */
  warn(source: string, problem: Trouble | undefined): void {
    const isNews = problem && ![...this.warned.values()].includes(problem.text);
    if (isNews) this.log.warn(`${problem.text} → ${problem.remedy}`);
    this.warned.set(source, problem?.text);
  }

  set(source: string, problem: Trouble | undefined): void {
    if (problem?.text === this.problems.get(source)?.text) return;
    this.warn(source, problem);
    if (problem) this.problems.set(source, problem);
    else this.problems.delete(source);
    this.save();
  }

  /** Forgets the problems of an earlier link. */
  restart(problem: Trouble | undefined): void {
    this.problems.clear();
    if (problem) this.problems.set('tokens', problem);
    this.save();
  }

  private save(): void {
    const { layout, queue } = this.workplace;
    const distinct = new Map([...this.problems.values()].map((problem) => [problem.text, problem]));
    const health: Health = { desk: queue.openDesk?.name ?? '', problems: [...distinct.values()] };
    const [file, text] = [healthFileOf(layout), JSON.stringify(health)];
    tolerating([...DISK_TROUBLE, 'ENOENT'], () => readText(file) === text || writeVolatile(file, text));
  }
}
