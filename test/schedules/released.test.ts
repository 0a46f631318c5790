import { expect, test } from 'vitest';
import { releasedOffice } from '../released/office.js';
import { frontmatterOf } from '../support/office.js';

test("a schedule goes on from the released version's cursor, with one task for all the missed years", async () => {
  const office = releasedOffice();
  // A file that was saved just now owes nothing, unless its cursor says so.
  office.write('_shared/schedules/yearly.md', office.read('_shared/schedules/yearly.md'));
  await office.drain();
  await office.drain();

  const slotIn = (year) => Date.parse(`${year}-06-03T19:00:10+09:00`);
  const year = new Date().getUTCFullYear();
  const latest = slotIn(year) <= Date.now() ? slotIn(year) : slotIn(year - 1);
  const made = office.files('done').filter((name) => name.includes('yearly'));
  expect(made).toHaveLength(1);
  const task = frontmatterOf(office.text('done', made[0]));
  expect([task.outcome, new Date(task.scheduled_for).getTime()]).toEqual(['succeeded', latest]);
});
