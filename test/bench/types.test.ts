import { expect, test } from 'vitest';
import { projectRoot, start } from '../support/office.js';

test('the benchmark, and the stand-ins that it borrows from the tests, pass the type check', async () => {
  const checked = await start(['node_modules/.bin/tsc', '-p', 'bench'], { cwd: projectRoot }).ended;
  expect(checked).toMatchObject({ code: 0, stdout: '' });
});
