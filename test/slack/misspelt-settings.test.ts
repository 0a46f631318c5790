import { expect, test } from 'vitest';
import { TestOffice } from '../support/office.js';

test.each([
  ['_shared/COMPANY.md', '---\nslak: {channel: C012}\n---\n', 'Did you mean "slack"?'],
  ['_shared/COMPANY.md', '---\nslack: {channel: C012, alow: U012}\n---\n', 'Did you mean "allow"?'],
])('check names the mistake in %s: %j', async (file, text, message) => {
  const office = new TestOffice({ worker: 'true' });
  office.write(file, text);
  expect(await office.try('check')).toMatchObject({ code: 2, stdout: expect.stringContaining(message) });
});
