// When a cron pattern falls due in the office's time zone.
import { Cron } from 'croner';
import { SECOND } from '../../sys/clock.js';
import { BadFile, messageOf } from '../../sys/errors.js';
import { oneLine } from '../../sys/text.js';
import { plain } from '../../task/format/values.js';

export type Timetable = {
  pattern: string;
  /** The first slot later than `time`, if there is one. */
  after(time: number, zone: string | undefined): number | undefined;
  /** The last slot that is not later than `time`. */
  latest(time: number, zone: string | undefined): number | undefined;
};

const FORM = 'It must be a cron pattern of minute, hour, day, month and weekday, such as "0 9 * * mon-fri".';

export function parseTimetable(typed: unknown): Timetable {
  const refuse = (reason: string): BadFile =>
    new BadFile(`schedule is ${typed === undefined ? 'missing' : oneLine(JSON.stringify(typed), 80)}. ${reason}`);
  // croner would take anything with a colon for a single date.
  if (typeof typed !== 'string' || plain(typed).includes(':')) throw refuse(FORM);
  const pattern = plain(typed).replaceAll(/\s+/g, ' ');
  let cron: Cron;
  try {
    cron = new Cron(pattern);
  } catch (error) {
    throw refuse(`${FORM} (${oneLine(messageOf(error).replace('CronPattern: ', ''))})`);
  }
  if (!cron.nextRun(new Date(0))) throw refuse('There is no such date, so it would never run. Correct the day.');
  let zoned = { zone: undefined as string | undefined, cron };
  const cronIn = (zone: string | undefined): Cron => {
    if (zoned.zone !== zone)
      zoned = { zone, cron: new Cron(pattern, zone === 'UTC' ? { utcOffset: 0 } : { timezone: zone }) };
    return zoned.cron;
  };
  let last: { time: number; zone: string | undefined; next: number | undefined } | undefined;
  return {
    pattern,
    after(time, zone) {
      // Every tick asks the same question, and it is what an idle daemon would spend its time on.
      if (last?.time !== time || last.zone !== zone)
        last = { time, zone, next: cronIn(zone).nextRun(new Date(time))?.getTime() };
      return last.next;
    },
    latest: (time, zone) =>
      cronIn(zone)
        .previousRuns(1, new Date(time - (time % SECOND) + SECOND))[0]
        ?.getTime(),
  };
}
