import { expect, test } from 'vitest';
import { formatReceipt, parseReceipt } from '../../src/features/handoff/receipt.js';
import { parseRequest } from '../../src/features/handoff/request.js';
import { fuzz } from '../reliability/fuzz.js';

test('a handoff request that is accepted has a sender, a title and a harmless ref', () =>
  fuzz(
    'handoff request',
    [
      '---\nchain_id: a\nfrom: library\nto: paper\ntrigger:\n  kind: release\n  ref: v1.4\nclass: mechanical\nverify: [make]\ndepends_on_items: [b]\n---\n# Rerun\n\nPlease.\n',
    ],
    (bytes) => parseRequest(bytes.toString(), { to: 'paper', id: 'a' }),
    ({ from, title, trigger }) => {
      expect([typeof from, title.includes('\n')]).toEqual(['string', false]);
      expect(trigger?.ref ?? 'none').not.toMatch(/^-|[\s;&|$`'"]/);
    },
  ));

test('a handoff receipt that is accepted says the same once it is written again', () =>
  fuzz(
    'handoff receipt',
    [
      '---\nchain_id: a\ndisposition: awaiting_approval\nreason: It changed a result.\n---\n\nEvidence\n\n## Diff\n\n```diff\n-4.1\n+4.3\n```\n',
    ],
    (bytes) => parseReceipt(bytes.toString()),
    (receipt) => {
      const { disposition, reason } = receipt;
      expect(parseReceipt(formatReceipt('a', receipt))).toMatchObject({ disposition, ...(reason && { reason }) });
    },
  ));
