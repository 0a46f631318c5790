import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { entriesOf } from '../../src/features/batch/file/entries.js';
import { forgeResultOf, parseState } from '../../src/features/batch/forge/state.js';
import { findWorkspace } from '../../src/features/batch/forge/workspace.js';
import { start } from '../../src/features/batch/steps.js';
import { formatDay } from '../../src/sys/zone.js';
import { temporaryDirectory } from '../support/office.js';
import { link } from './scene.js';

const error = { phase: 'phase-5', message: 'tests\nfailed' };
test.for([
  ['completed', 'completed', null, undefined],
  ['post-to-source', 'awaiting_human', null, undefined],
  ['post-to-source', 'failed', error, 'post-to-source: tests failed'],
  ['phase-5', 'failed', error, 'phase-5: tests failed'],
  ['phase-5', 'abandoned', error, 'phase-5: abandoned'],
  ['checkpoint-a', 'awaiting_human', null, 'checkpoint-a: stopped at a human checkpoint'],
  ['phase-2', 'in_progress', null, 'phase-2: the run ended before forge had finished'],
  [undefined, undefined, null, 'state.json cannot be read'],
] as const)('%s, %s', ([currentPhase, currentPhaseStatus, error, reason]) => {
  const state = parseState(JSON.stringify({ currentPhase, currentPhaseStatus, error }));
  expect(forgeResultOf(state)).toEqual({ status: reason ? 'failed' : 'completed', reason });
});

type Made = { url?: string; source?: string; updated?: string; phase?: string };

function queueWith(workspaces: Record<string, Made>, ...tasks: object[]) {
  const specs = temporaryDirectory();
  for (const [name, { url, source, updated, phase = 'phase-5' }] of Object.entries(workspaces)) {
    fs.mkdirSync(path.join(specs, name));
    const state = { currentPhase: phase, timestamps: { lastUpdated: updated } };
    fs.writeFileSync(path.join(specs, name, 'state.json'), JSON.stringify(state));
    const head = url ? `source_url: "${url}"` : source && `source_type: ${source}`;
    if (head) fs.writeFileSync(path.join(specs, name, 'request.md'), `---\n${head}\n---\n`);
  }
  return { specs, entries: entriesOf(tasks) };
}

const underWay = { url: link(42), status: 'in_progress', started_at: '2026-04-17T12:00:00Z' };
const elsewhere = link(42, 'site');

test.for<[string, Record<string, Made>, string | undefined]>([
  ['the id twice', { '20260418-42-42': {}, '20260418-421-x': {} }, '20260418-42-42'],
  ['the id and a title', { '20260418-42-fix-login': {} }, '20260418-42-fix-login'],
  ['a longer number', { '20260418-421-x': {}, '20260418-fix-42': {} }, undefined],
  [
    'named after the link',
    { '20260418-https-github-com-acme-app-issues-42': {} },
    '20260418-https-github-com-acme-app-issues-42',
  ],
  ['any name, with its link', { '20260418-task': { url: `${link(42)}/` } }, '20260418-task'],
  ['days later', { '20260425-42-a': {}, '20260101-42-old': {} }, '20260425-42-a'],
  ['a day earlier, by local time', { '20260416-42-a': { updated: '2026-04-17T12:00:00.5Z' } }, '20260416-42-a'],
  [
    'only an old run',
    { '20260101-42-a': { url: link(42), phase: 'completed', updated: '2026-01-01T00:00:00Z' } },
    undefined,
  ],
  [
    'two repositories',
    { '20260418-42-a': { url: link(42) }, '20260419-42-b': { url: elsewhere }, '20260420-42-c': {} },
    '20260418-42-a',
  ],
  ["only another repository's", { '20260418-42-b': { url: elsewhere } }, undefined],
  ['free text that starts with the number', { '20260418-42-things': { source: 'text' } }, undefined],
  ["another entry's", { '20260418-42-taken': {} }, undefined],
])('finding the workspace: %s', ([, workspaces, wanted]) => {
  const queue = queueWith(workspaces, underWay, { url: elsewhere, status: 'failed', workspace: '20260418-42-taken' });
  expect(findWorkspace(queue, queue.entries[0])?.name).toBe(wanted);
});

test("a pending entry resumes today's workspace or the one it names, and otherwise starts from its link", () => {
  const argumentsFor = (workspaces: Record<string, Made>, more = {}) => {
    const queue = queueWith(workspaces, { url: link(42), ...more });
    return start(queue, queue.entries[0]).result.forge_arguments;
  };
  const [today, old] = [`${formatDay(Date.now(), undefined).replaceAll('-', '')}-42-a`, '20260101-42-a'];
  const fromLink = `${link(42)} --auto`;
  expect(argumentsFor({ [today]: { url: link(42) } })).toBe(`.specs/${today}`);
  expect(argumentsFor({ [old]: { url: link(42) } })).toBe(fromLink);
  expect(argumentsFor({ [old]: {} }, { workspace: old })).toBe(`.specs/${old}`);
  expect(argumentsFor({ [old]: { phase: 'completed' } }, { workspace: old })).toBe(fromLink);
  // Its link was changed while it was in progress on issue 7.
  const stale = { status: 'in_progress', workspace_slug: '7', workspace: '20260101-7-a' };
  expect(argumentsFor({ '20260101-7-a': {} }, stale)).toBe(fromLink);
});
