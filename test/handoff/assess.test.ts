import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assess } from '../../src/features/handoff/assess.js';
import { formatReceipt, parseReceipt } from '../../src/features/handoff/receipt.js';
import { parseRequest } from '../../src/features/handoff/request.js';

const repos = new Map(['a', 'b'].map((name) => [name, { name, depends_on: ['up'] }]));

function item(address: string, keys = '', disposition?: string) {
  const [to, id] = address.split('/');
  const request = parseRequest(`---\nfrom: up\nclass: mechanical\n${keys}\n---\nDo it`, { to, id });
  return { to, id, address, receiptFile: `${id}.md`, request, receipt: disposition && { disposition } };
}

const statesOf = (...items) =>
  Object.fromEntries([...assess(items, repos)].map(([address, { state }]) => [address, state]));

test('a bare id means the same receiver first, and else every other', () => {
  const waiter = item('a/w', 'depends_on_items: x');
  expect(statesOf(waiter, item('a/x', '', 'done'), item('b/x'))['a/w']).toBe('ready');
  expect(statesOf(waiter, item('b/x'))['a/w']).toBe('blocked');
  expect(statesOf(item('a/x', 'depends_on_items: x'), item('b/x', '', 'done'))['a/x']).toBe('ready');
});

test('a dependant follows supersession, from a closed request too, and along every branch', () => {
  const waiter = item('b/w', 'depends_on_items: a/old');
  const done = item('a/new', 'supersedes: old', 'done');
  expect(statesOf(waiter, item('a/old', '', 'done'), item('a/new', 'supersedes: old'))['b/w']).toBe('blocked');
  expect(statesOf(waiter, item('a/old', '', 'rejected'), done)['b/w']).toBe('ready');
  expect(statesOf(waiter, item('a/old'), done, item('a/other', 'supersedes: old'))['b/w']).toBe('blocked');
});

test('requests that supersede each other are blocked, not both dropped', () => {
  const pair = [item('a/x', 'supersedes: y'), item('a/y', 'supersedes: x')];
  expect(statesOf(...pair)).toEqual({ 'a/x': 'blocked', 'a/y': 'blocked' });
  expect(statesOf(...pair, item('a/z', 'supersedes: [x, y]'))).toEqual({
    'a/x': 'superseded',
    'a/y': 'superseded',
    'a/z': 'ready',
  });
});

test('a dependant is not abandoned because a correction has yet to be pulled', () => {
  const waiter = item('b/w', 'depends_on_items: a/old\non_dependency_rejected: abandon');
  expect(assess([waiter, item('a/old', '', 'superseded')], repos).get('b/w')).toMatchObject({
    state: 'blocked',
    remedy: expect.any(String),
  });
});

test("a request cannot supersede another receiver's", () => {
  expect(statesOf(item('a/x'), item('b/y', 'supersedes: a/x'))).toEqual({ 'a/x': 'ready', 'b/y': 'blocked' });
});

test('a rejection runs down a chain of 20,000', () => {
  const chain = Array.from({ length: 20_000 }, (_, n) =>
    item(`a/${n + 1}`, `depends_on_items: a/${n}\non_dependency_rejected: abandon`),
  );
  expect(assess([...chain.reverse(), item('a/0', '', 'rejected')], repos).get('a/20000').state).toBe('abandoned');
});

test('in any graph, just those that reach themselves are in a cycle, and just those with nothing open are ready', () => {
  const node = fc.record({ after: fc.uniqueArray(fc.nat(7), { maxLength: 3 }), done: fc.boolean() });
  const property = fc.property(fc.array(node, { minLength: 8, maxLength: 8 }), (nodes) => {
    const items = nodes.map(({ after, done }, n) =>
      item(`a/${n}`, `depends_on_items: [${after.map((other) => `a/${other}`)}]`, done ? 'done' : undefined),
    );
    const handoffs = assess(items, repos);
    for (const [n, { after, done }] of nodes.entries()) {
      const reached = new Set(done ? [] : after);
      for (const other of reached) if (!nodes[other].done) for (const next of nodes[other].after) reached.add(next);
      const { state, reason } = handoffs.get(`a/${n}`);
      expect(reason.includes('cycle')).toBe(reached.has(n));
      expect(state === 'ready').toBe(!done && after.every((other) => nodes[other].done));
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test('a receipt gives back its evidence and diff, whatever they hold', () => {
  const line = fc.constantFrom('```', '````diff', '## Diff', '', '---', '結果: 4.1');
  const lines = fc.array(line, { minLength: 1 });
  const property = fc.property(lines, lines, fc.string(), (said, changed, reason) => {
    const evidence = `Ran:\n${said.join('\n')}\nEnd`;
    const receipt = {
      disposition: 'done',
      reason: `Why ${reason}.`,
      evidence,
      diff: changed.map((text) => `+${text}\n`).join(''),
    };
    expect(parseReceipt(formatReceipt('x', receipt))).toEqual(receipt);
  });
  fc.assert(property, { seed: 7 });
});
