import { expect, test } from 'vitest';
import { dollars } from '../../src/features/board/page/format.js';

test('dollars are written as Intl writes them', () => {
  for (const usd of [0, 0.01, 0.456, 12.3, 999.999, 1234.5, 1234567.891])
    expect(dollars(usd)).toBe(usd.toLocaleString('en', { style: 'currency', currency: 'USD' }));
  expect(dollars(0.001)).toBe('<$0.01');
});
