// `add` on a network filesystem that loses the reply to its rename, and then reports that the repeat failed.
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { openOffice } from '../../src/main/library.js';
import { TestOffice } from '../support/office.js';

afterEach(() => vi.restoreAllMocks());

function addWhile(onServer: (office: TestOffice, draft: string, name: string) => void) {
  const office = new TestOffice({ worker: 'true' });
  office.write('_shared/.run/shared', '');
  const client = openOffice(office.root);
  onTestFinished(() => client.close());
  vi.spyOn(fs, 'renameSync').mockImplementationOnce((draft: string, target: string) => {
    expect(path.dirname(target)).toBe(office.dir('inbox'));
    onServer(office, draft, path.basename(target, '.md'));
    throw Object.assign(new Error('ENOENT'), { code: 'ENOENT' });
  });
  return { office, adding: client.add({ role: 'worker', title: 'job' }) };
}

test.for([
  ['doing', '@1-another.inbox.r000000001.md'],
  ['done', '.md'],
  ['archive', '.md'],
])('a task that has already gone on to %s/ counts as added', async ([state, ending]) => {
  const { office, adding } = addWhile((office, draft, name) =>
    fs.renameSync(draft, `${office.dir(state)}/${name}${ending}`),
  );
  const { id } = await adding;
  expect([office.files('inbox'), office.files(state)]).toEqual([[], [`${id}__worker__job${ending}`]]);
});

test('a task whose draft met the fence does not', async () => {
  const { office, adding } = addWhile((_, draft) => fs.rmSync(path.dirname(draft), { recursive: true }));
  await expect(adding).rejects.toThrow('taken for dead');
  expect(office.files('inbox')).toEqual([]);
});
