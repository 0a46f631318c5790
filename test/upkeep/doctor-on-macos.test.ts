import fs from 'node:fs';
import { expect, test } from 'vitest';
import { AS_MACOS } from '../support/macos.js';
import { TestOffice } from '../support/office.js';

test.runIf(process.platform === 'linux' && fs.existsSync('/bin/ps'))('doctor needs no /proc', async () => {
  const office = new TestOffice({ engineer: 'true' });
  office.write('macos.cjs', AS_MACOS);
  office.env.NODE_OPTIONS = `--require ${office.path('macos.cjs')}`;
  await office.up();
  expect((await office.try('doctor')).stdout).toContain('apfs');
});
