import { expect, onTestFinished, test } from 'vitest';
import { startShell } from '../../src/sys/processes/shell.js';
import { keepShell, takeShell } from '../../src/sys/processes/spare-shell.js';
import { isAlive } from '../support/office.js';

test('after a burst of runs, one spare shell is kept', async () => {
  const shells = await Promise.all([1, 2, 3, 4].map(startShell));
  onTestFinished(() => shells.forEach((shell) => void shell.kill()));
  for (const shell of shells) keepShell(shell);
  const living = () => shells.filter(({ pid }) => isAlive(pid));
  await expect.poll(() => living().length, { timeout: 20_000, message: 'Spare shells are hoarded' }).toBe(1);
  expect([await takeShell()]).toEqual(living());
});
