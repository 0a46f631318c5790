import { expect, test } from 'vitest';
import { typeErrorsIn } from '../support/types.js';

test("the published types have the input and output of the feature's methods", async () => {
  const errors = await typeErrorsIn(`import { openOffice } from 'intray';
    const office = openOffice();
    await office.handoffSend({ title: 'Bump', from: 'library', class: 'mechanical' });
    const title: string = (await office.handoffShow({ id: 'bump' })).title;
    await office.handoffSend({ title: 'Bump', class: 'urgent' });
    (await office.handoffShow({ id: 'bump' })).titel;`);
  expect(errors).toEqual([expect.stringMatching(/^use.mts\(5,.*urgent/), expect.stringMatching(/^use.mts\(6,.*titel/)]);
});
