import * as v from 'valibot';
import { type OfficeEvent, readEvents } from '../engine/events.js';
import { findEntry, NoSuchTask } from '../engine/find.js';
import { UsageError } from '../sys/errors.js';
import { say } from '../sys/terminal.js';
import { parseDuration } from '../sys/units.js';
import { parseTime } from '../sys/zone.js';
import { roleName } from '../task/format/values.js';
import { isId } from '../task/name.js';
import { anyone, described, operation, words } from './base/operation.js';
import { eventRow } from './base/views.js';

export const events = operation({
  name: 'events',
  summary: 'Show who did what, and when',
  input: v.strictObject({
    id: v.optional(words("only this task's events")),
    role: v.optional(words("only this role's events")),
    since: v.optional(words('only from this time on: "2027-01-04 09:30", or 2h for the last two hours')),
    limit: v.optional(
      described(v.pipe(v.number(), v.integer(), v.minValue(1)), 'how many of the latest to show'),
      1000,
    ),
  }),
  allowed: anyone,
  async run({ workplace, say }, { id, role, since, limit }): Promise<OfficeEvent[]> {
    const ago = parseDuration(since ?? '');
    const from =
      ago === undefined ? parseTime(since ?? '1970-01-02', workplace.office.company.timezone) : Date.now() - ago;
    if (from === undefined)
      throw new UsageError(`since is "${since}". It must be a date, year first, or a length of time such as 2h.`);
    const idOf = (typed: string): Promise<string> =>
      findEntry(workplace, typed).then(
        (entry) => entry.task?.id ?? entry.name,
        // A task that was deleted still has a history.
        (error: unknown) => (error instanceof NoSuchTask && isId(typed) ? typed : Promise.reject(error)),
      );
    const filter = { task: id && (await idOf(id)), role: role && roleName(role), since: new Date(from).toISOString() };
    const found = readEvents(workplace, { ...filter, limit: limit + 1 });
    if (filter.role && found.length === 0 && !workplace.office.hasRole(filter.role))
      throw new UsageError(workplace.office.noSuchRole(filter.role));
    if (found.length > limit) say(`These are the latest ${limit}. A higher limit shows more.`);
    return found.slice(-limit);
  },
  cli: {
    args: ['id'],
    examples: ['intray events --since 2h', 'intray events k3f9q2'],
    print(found, page, { timezone }) {
      if (found.length === 0) return say('No events.');
      page.table(found.map((event) => eventRow(event, timezone)));
    },
  },
});
