import * as v from 'valibot';
import { type Command, commandFor } from '../../../ops/base/command.js';
import { operation, people } from '../../../ops/base/operation.js';
import { type Checked, check } from '../../../ops/check.js';
import { messageOf } from '../../../sys/errors.js';
import type { Cell } from '../../../sys/terminal.js';
import { plural } from '../../../sys/text.js';
import { slack } from '../../slack/examination.js';
import { type Diagnosis, type Examination, fine, problem } from './diagnosis.js';
import { disk, filesystem, watches } from './machine.js';
import { running, schedules } from './office.js';
import { agents, commands, runners, variables } from './programs.js';

export type Examined = { ok: boolean; findings: Diagnosis[] };

const ofMachine: Record<string, Examination> = {
  roles: runners,
  agents,
  commands,
  variables,
  filesystem,
  watching: watches,
};
/** These need COMPANY.md to be readable. */
const ofOffice: Record<string, Examination> = { disk, schedules, running, slack };

export const doctor = operation({
  name: 'doctor',
  summary: "Check the settings, each role's program, the filesystem, watch limits and disk space. It spends no tokens",
  input: v.strictObject({}),
  allowed: people,
  async run(context): Promise<Examined> {
    const { workplace } = context;
    const examinations = { ...ofMachine, ...(workplace.office.companyFile.read().value && ofOffice) };
    const attempt = async (area: string, examine: Examination): Promise<Diagnosis[]> => {
      try {
        return await examine(workplace);
      } catch (error) {
        return [problem(area, `It could not be checked: ${messageOf(error)}`, 'put that right, and try again')];
      }
    };
    const found = await Promise.all([
      attempt('settings', async () => fromCheck(await check.run(context, {}))),
      ...Object.entries(examinations).map(([area, examine]) => attempt(area, examine)),
    ]);
    const findings = withoutRepeats(found.flat());
    return { ok: findings.every(({ level }) => level !== 'problem'), findings };
  },
});

function fromCheck({ ok, roles, findings }: Checked): Diagnosis[] {
  const found = findings.map(
    ({ level, file, text }): Diagnosis => ({
      level: level === 'warning' ? level : 'problem',
      area: level === 'task' ? 'tasks' : 'settings',
      text: `${file}: ${text}`,
      remedy: `edit ${file}`,
    }),
  );
  return ok ? [fine('settings', `${plural(roles, 'role')} and all live tasks are in order`), ...found] : found;
}

/** `check` warns of a missing CLI in the very words that are its remedy here. */
function withoutRepeats(findings: Diagnosis[]): Diagnosis[] {
  const remedies = findings.flatMap(({ area, remedy }) => (area === 'agents' && remedy) || []);
  return findings.filter(({ text }) => !remedies.some((remedy) => text.endsWith(remedy)));
}

const STYLE_OF = { ok: 'green', warning: 'yellow', problem: 'red' } as const;

export const command: Command = commandFor(doctor, {
  examples: ['intray doctor', 'intray doctor --json'],
  print({ findings }, page) {
    page.table(
      findings.flatMap(({ level, area, text, remedy }): Cell[][] => [
        [[level, STYLE_OF[level]], area, text],
        ...(remedy ? [['', '', [`→ ${remedy}`, 'dim']] satisfies Cell[]] : []),
      ]),
    );
  },
  exitCode: ({ ok }) => Number(!ok),
});
