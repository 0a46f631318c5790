import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ids, releasedOffice } from '../released/office.js';
import { until } from '../support/office.js';

test("the released version's old logs and events are pruned, and its spend, notices and archive are not", async () => {
  const office = releasedOffice();
  const has = (file) => fs.existsSync(office.path('_shared', file));
  const old = [`.run/logs/${ids.archived}`, '.state/events/2024-06-03'];
  const notices = fs.readdirSync(office.path('_shared/.state/notices')).filter((name) => name.includes(ids.question));
  const kept = ['.state/spend/2024-06-03', `.state/notices/${notices[0]}`];
  expect([...old, ...kept].every(has)).toBe(true);
  await office.up();
  await until(() => !old.some(has));
  expect(kept.filter(has)).toEqual(kept);
  expect(office.text('archive', ids.archived)).toContain('Did it quickly');
});
