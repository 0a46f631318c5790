import { test } from 'vitest';
import { expectEachReachable } from '../support/task-names.js';
import { startBoard } from './support.js';

async function openBoard(office) {
  const { call, get } = await startBoard(office);
  const needs = async () => (await get('overview')).overview.needs.map((it) => ({ ...it, task: it.about?.ref }));
  return { call, needs };
}

test('the board approves, answers and reports each task, and no other', () => expectEachReachable(openBoard), 300_000);
