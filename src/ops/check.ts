import path from 'node:path';
import * as v from 'valibot';
import { badFile, type FileFault, isAboutFile } from '../org/patrol/files.js';
import { plural } from '../sys/text.js';
import type { Problem } from '../task/problem.js';
import { problemsOfFeatures } from './base/feature.js';
import { anyone, type Context, operation } from './base/operation.js';
import { agentRoles, instructionFiles } from './checks/agents.js';
import type { Check } from './checks/finding.js';
import { toldToPush } from './checks/pushing.js';
import { confinedRoles } from './checks/sandbox.js';
import { readableSettings, repositories, roleReferences, routes } from './checks/settings.js';
import { taskFiles } from './checks/tasks.js';

/** `text` gives the cause and the remedy. A `task` finding is a bad task file; a warning fails nothing. */
export type Checked = {
  ok: boolean;
  roles: number;
  findings: { level: 'settings' | 'task' | 'warning'; file: string; text: string }[];
};

export const check = operation({
  name: 'check',
  summary: 'Check the settings and every live task file. It changes nothing',
  input: v.strictObject({}),
  allowed: anyone,
  async run(context): Promise<Checked> {
    const { layout, office } = context.workplace;
    const findings = (await faultsInFiles(context)).map((problem): Checked['findings'][number] => ({
      level: problem.level === 'warning' ? 'warning' : badFile.matches(problem) ? 'task' : 'settings',
      file: path.relative(layout.root, problem.subject.file ?? ''),
      text: problem.params.cause,
    }));
    return { ok: findings.every(({ level }) => level === 'warning'), roles: office.roleNames().length, findings };
  },
  cli: {
    examples: ['intray check'],
    print({ ok, roles, findings }, page) {
      for (const { level, file, text } of findings) {
        page.line(`${level === 'warning' ? 'warning: ' : ''}${file}: ${text}`, level === 'warning' ? 'yellow' : 'red');
      }
      if (ok) page.line(`The settings of ${plural(roles, 'role')} and all live tasks are in order.`, 'green');
    },
    exitCode: ({ ok, findings }) => (findings.some(({ level }) => level === 'settings') ? 2 : Number(!ok)),
  },
});

const checks: Check[] = [
  readableSettings,
  roleReferences,
  routes,
  instructionFiles,
  agentRoles,
  confinedRoles,
  toldToPush,
  repositories,
  taskFiles,
];

export async function faultsInFiles({ workplace, features }: Context): Promise<Problem<FileFault>[]> {
  const own = await Promise.all(checks.map((run) => run(workplace, features)));
  const ofFeatures = workplace.office.companyFile.read().value ? await problemsOfFeatures(features, workplace) : [];
  return [...own.flat(), ...ofFeatures.filter(isAboutFile)];
}
