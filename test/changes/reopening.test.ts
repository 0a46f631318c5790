// A change goes back to its request just as `report` takes that to the archive.
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { reopen } from '../../src/changes/landing/send-back.js';
import { findTask } from '../../src/engine/find.js';
import { Workplace } from '../../src/engine/workplace.js';
import { formatIdentity, identityOf } from '../../src/sys/processes/table.js';
import { leftovers } from '../reliability/inspect.js';
import { TestOffice, until } from '../support/office.js';

async function finishedRequest() {
  const office = new TestOffice({ dev: 'true' });
  const id = await office.add('dev', 'Work');
  await office.drain();
  const workplace = new Workplace(office.root);
  onTestFinished(() => workplace.close());
  return { office, workplace, entry: await findTask(workplace, id) };
}

test('a request that was archived since it was looked up is reopened', async () => {
  const { office, workplace, entry } = await finishedRequest();
  await office.run('report');
  await reopen(workplace, entry, 'EVIDENCE', 'intray');
  expect(office.text('inbox')).toContain('EVIDENCE');
});

test('a request on its way to the archive is reopened, with the evidence once', async () => {
  const { office, workplace, entry } = await finishedRequest();
  await office.run('report');
  const archived = office.path('_shared/tasks/archive', office.files('archive')[0]);
  const passing = `${office.dir('doing')}/${entry.name.replace(/\.md$/, '')}@1-living.done.e000000001.md`;
  office.write('_shared/.run/desks/1-living/identity', formatIdentity(identityOf(process.pid)));
  fs.mkdirSync(office.path('_shared/.run/desks/1-living/tmp'));
  fs.renameSync(archived, passing);
  const reopening = reopen(workplace, entry, 'EVIDENCE', 'intray');
  await until(() => leftovers(office.root).length > 0);
  fs.renameSync(passing, archived);
  await reopening;
  expect(office.text('inbox')?.match(/EVIDENCE/g)).toHaveLength(1);
  expect(leftovers(office.root)).toEqual([]);
});
