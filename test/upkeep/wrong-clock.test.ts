import { expect, onTestFinished, test, vi } from 'vitest';
import { Workplace } from '../../src/engine/workplace.js';
import { requestScope } from '../../src/queue/ledger.js';
import { activePauses, setPause } from '../../src/queue/pauses.js';
import { DAY, HOUR } from '../../src/sys/clock.js';
import { TestOffice } from '../support/office.js';

function workplaceAhead(days) {
  const workplace = new Workplace(new TestOffice({ clerk: 'true' }).root);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + days * DAY });
  onTestFinished(() => {
    vi.useRealTimers();
    workplace.close();
  });
  return workplace;
}

test('a timed pause from a clock that was ahead is over, and one by hand is not', async () => {
  const { queue, layout } = workplaceAhead(365);
  const pause = { scope: 'office', reason: 'x', since: Date.now() };
  await setPause(queue, { ...pause, cause: 'usage', until: Date.now() + HOUR });
  await setPause(queue, { ...pause, cause: 'person' });
  expect(activePauses(layout, Date.now())).toHaveLength(2);
  vi.useRealTimers();
  expect(activePauses(layout, Date.now()).map(({ cause }) => cause)).toEqual(['person']);
});

test('spend is still counted after a clock that was ahead is put right', async () => {
  const today = Date.now();
  const { queue, ledger } = workplaceAhead(365);
  await queue.desk();
  const spend = { at: new Date(today).toISOString(), day: '', request: 'r', role: 'clerk', take: 't', usd: 1 };
  ledger.record(spend, true);
  expect(ledger.totalOf(requestScope('r'), today)).toEqual({ usd: 1 });
  vi.useRealTimers();
  ledger.record(spend, true);
  expect(ledger.totalOf(requestScope('r'), today)).toEqual({ usd: 2 });
});

test('a retry that was timed by a clock that was ahead is due', async () => {
  const office = new TestOffice({ clerk: 'true' });
  office.drop('2027-01-01-000000__clerk__x.md', '---\nstatus: waiting\nretry_at: 2099-01-01\n---\nx', 'waiting');
  await office.drain();
  expect(office.text('done')).toContain('outcome: succeeded');
});
