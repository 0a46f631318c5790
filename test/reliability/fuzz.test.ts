// Whatever a file holds, its reader takes it or refuses it with a message; and what it takes, intray can write back.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { parseRole } from '../../src/office/role.js';
import { UsageError } from '../../src/sys/errors.js';
import { decide } from '../../src/task/decide.js';
import { withKeys } from '../../src/task/edit.js';
import { reportOf, requestOf } from '../../src/task/format/body.js';
import { headerSchema, KEYS_FOR_PEOPLE } from '../../src/task/header.js';
import { bodyOf, parseTask, textOf } from '../../src/task/task.js';
import { projectRoot } from '../support/office.js';
import { fuzz } from './fuzz.js';
import { isTorture } from './inspect.js';

const PLACE = { name: '2027-01-01-101010__engineer__x', state: 'inbox', zone: 'UTC' } as const;
const FACTS = { now: 0, language: 'en', role: { attempts: 1, backoff: 1 }, sightings: () => [] } as const;
const OWNED = Object.keys(headerSchema.entries).filter((key) => key === 'id' || !KEYS_FOR_PEOPLE.includes(key));

const readAll = (folder: string, name = '') =>
  fs
    .readdirSync(`${projectRoot}/${folder}`)
    .filter((file) => !/^(bad|\.)/.test(file))
    .map((file) => fs.readFileSync(`${projectRoot}/${folder}/${file}${name}`, 'utf8'));
const othersOf = (data: object) => Object.entries(data).filter(([key]) => !OWNED.includes(key));

test("a task that is accepted can be finished, and keeps the person's keys and request", () =>
  fuzz(
    'task',
    [...readAll('test/samples'), '---\nstatus: inbox\nattempts: 1\nmine: 1\n---\nDo it\n', '---\n---\nDo it'],
    (bytes) => parseTask(bytes, PLACE),
    (task, bytes) => {
      expect(textOf(task)).toBe(bytes.toString());
      const { task: ended } = decide(
        task,
        { type: 'finish', result: { end: 'succeeded', report: 'The report' } },
        FACTS,
      );
      const reread = parseTask(Buffer.from(textOf(withKeys(ended, { take: 'r1' }))), { ...PLACE, state: 'done' });
      if (ended.state === 'done') {
        expect(reread.header).toMatchObject({ status: 'done', outcome: 'succeeded', take: 'r1' });
        expect(reportOf(bodyOf(reread))).toBe('The report');
      }
      expect(othersOf(reread.data)).toEqual(othersOf(task.data));
      expect(requestOf(bodyOf(reread))).toContain(requestOf(bodyOf(task)));
    },
  ));

test('a role that is accepted has usable settings', () =>
  fuzz(
    'role',
    [
      ...readAll('roles', '/AGENTS.md'),
      '---\nrunner: command\ncommand: make\nconcurrency: 2\ntick: 5s\nattempts: 2\ntimeout: 1h\n---\n',
    ],
    (bytes) => parseRole('engineer', '/office/roles/engineer', bytes),
    ({ concurrency, attempts, tick, timeout, backoff, runner, command }) => {
      for (const number of [concurrency, attempts, tick, timeout, backoff])
        expect(number > 0 && number < Infinity).toBe(true);
      if (runner === 'command') expect(command).toMatch(/\S/);
    },
  ));

// Work that grew with the square of the size would take hours on these, and so run into the test's time limit.
test.each([' ', '\n', '-', '#', '`', '"', '[', '# a\n', '## Report\n', '```\n'])(
  'a task full of %j is dealt with',
  (unit) => {
    const filler = (bytes: number) => unit.repeat(bytes / unit.length);
    const big = filler(isTorture ? 4_000_000 : 500_000);
    for (const text of [
      `${big}x`,
      `# a${big}x`,
      `---\nstatus: a${filler(60_000)}x\n---\nx`,
      `---\na: ${filler(60_000)}x\n---\nx`,
    ]) {
      try {
        const task = parseTask(Buffer.from(text), PLACE);
        const { task: ended } = decide(task, { type: 'finish', result: { end: 'succeeded', report: 'Done' } }, FACTS);
        expect(reportOf(bodyOf(ended))).toBe('Done');
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
      }
    }
  },
);
