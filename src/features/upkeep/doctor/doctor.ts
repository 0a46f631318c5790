// `intray doctor`: runs every examination at once, and lists what each finds.

import path from 'node:path';
import * as v from 'valibot';
import type { Workplace } from '../../../engine/workplace.js';
import { problemsOfFeatures } from '../../../ops/base/feature.js';
import { type Context, operation, people } from '../../../ops/base/operation.js';
import { faultsInFiles } from '../../../ops/check.js';
import { badFile, isAboutFile } from '../../../org/patrol/files.js';
import { pauses, rolesWithoutDaemon } from '../../../org/patrol/roles.js';
import { backlogOf, survey } from '../../../org/patrol/survey.js';
import { messageOf } from '../../../sys/errors.js';
import type { Cell } from '../../../sys/terminal.js';
import { plural } from '../../../sys/text.js';
import { fault, fine, inEnglish, kindOf, type Problem, type Words, warning } from '../../../task/problem.js';
import { disk, filesystem, watching } from './machine.js';
import { agents, commands, hasRunners, variables } from './programs.js';
import { gitVersion, installsInSetup, workSizes } from './repositories.js';
import { sandbox } from './sandbox.js';

/** A `problem` keeps work from being done; a `warning` may. */
type Finding = { level: 'ok' | 'warning' | 'problem'; area: string } & Words;
export type Examined = { ok: boolean; findings: Finding[] };

type Examination = (workplace: Workplace, context: Context) => Problem[] | Promise<Problem[]>;

export const doctor = operation({
  name: 'doctor',
  summary: "Check the settings, each role's program, the filesystem, watch limits and disk space. It spends no tokens",
  input: v.strictObject({}),
  allowed: people,
  async run(context): Promise<Examined> {
    const { workplace, features } = context;
    const always = { settings, roles: hasRunners, agents, sandbox, commands, variables, filesystem, watching };
    const examinations = Object.entries<Examination>(always);
    // The rest need COMPANY.md to be readable.
    if (workplace.office.companyFile.read().value) {
      examinations.push(
        ['disk', disk],
        ['running', running],
        ['git', gitVersion],
        ['repos', installsInSetup],
        ['work', workSizes],
      );
      for (const { examine } of features) if (examine) examinations.push(['features', examine]);
    }
    const attempt = async ([area, examine]: [string, Examination]): Promise<Problem[]> => {
      try {
        return await examine(workplace, context);
      } catch (error) {
        return [fault(area, `It could not be checked: ${messageOf(error)}`, 'put that right, and try again')];
      }
    };
    const found = (await Promise.all(examinations.map(attempt))).flat();
    const findings = found.map(
      (one): Finding => ({ level: one.level ?? 'problem', area: kindOf(one), ...inEnglish(one) }),
    );
    return { ok: findings.every(({ level }) => level !== 'problem'), findings };
  },
  cli: {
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
  },
});

/** What `check` finds, but for a missing agent program, which `agents` reports. */
async function settings({ layout, office }: Workplace, context: Context): Promise<Problem[]> {
  const found = (await faultsInFiles(context)).filter(({ code }) => code !== 'settings.no-cli');
  const allWell = fine('settings', `${plural(office.roleNames().length, 'role')} and all live tasks are in order`);
  const findings = found.map((problem) => {
    const file = path.relative(layout.root, problem.subject.file ?? '');
    const area = badFile.matches(problem) ? 'tasks' : 'settings';
    return (problem.level ? warning : fault)(area, `${file}: ${problem.params.cause}`, `edit ${file}`);
  });
  return found.every(({ level }) => level) ? [allWell, ...findings] : findings;
}

/** What holds the office up now. Only a full disk is sure to last. */
async function running(workplace: Workplace, { features }: Context): Promise<Problem[]> {
  const seen = survey(workplace, backlogOf(workplace));
  const unexamined = features.filter(({ examine }) => !examine);
  const ofFeatures = (await problemsOfFeatures(unexamined, workplace)).filter((problem) => !isAboutFile(problem));
  // `sandbox` has looked at that for itself.
  const held = pauses(seen).filter(({ code }) => code !== 'pause.sandbox');
  return [...held, ...rolesWithoutDaemon(seen), ...ofFeatures].map((problem) => {
    const { text, remedy } = inEnglish(problem);
    const isDiskFull = ['disk', 'pause.disk'].includes(problem.code);
    return isDiskFull ? fault('disk', text, remedy) : warning(kindOf(problem), text, remedy);
  });
}

const STYLE_OF = { ok: 'green', warning: 'yellow', problem: 'red' } as const;
