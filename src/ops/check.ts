import path from 'node:path';
import * as v from 'valibot';
import type { Workplace } from '../engine/workplace.js';
import { plural } from '../sys/text.js';
import { type Command, commandFor } from './base/command.js';
import { anyone, operation } from './base/operation.js';
import type { Finding } from './checks/finding.js';
import { checks } from './checks/table.js';
import { laneAttention } from './lanes/attention.js';

export type Checked = { ok: boolean; roles: number; findings: Finding[] };

export const check = operation({
  name: 'check',
  summary: 'Check the settings and every live task file. It changes nothing',
  input: v.strictObject({}),
  allowed: anyone,
  async run({ workplace }): Promise<Checked> {
    const { root } = workplace.layout;
    const found = (await Promise.all(checks.map((run) => run(workplace)))).flat();
    const findings = [...found, ...(await laneFindings(workplace))].map((finding) => ({
      ...finding,
      file: path.relative(root, finding.file),
    }));
    return {
      ok: findings.every(({ level }) => level === 'warning'),
      roles: workplace.office.roleNames().length,
      findings,
    };
  },
});

async function laneFindings(workplace: Workplace): Promise<Finding[]> {
  const items = workplace.office.companyFile.read().value ? await laneAttention(workplace) : [];
  return items.flatMap(({ kind, file, text }): Finding[] => {
    if (!file || (kind !== 'settings' && kind !== 'bad-file')) return [];
    const name = `${path.relative(workplace.layout.root, file)}: `;
    return [
      {
        level: kind === 'settings' ? kind : 'task',
        file,
        text: text.startsWith(name) ? text.slice(name.length) : text,
      },
    ];
  });
}

export const command: Command = commandFor(check, {
  examples: ['intray check'],
  print({ ok, roles, findings }, page) {
    for (const { level, file, text } of findings) {
      page.line(`${level === 'warning' ? 'warning: ' : ''}${file}: ${text}`, level === 'warning' ? 'yellow' : 'red');
    }
    if (ok) page.line(`The settings of ${plural(roles, 'role')} and all live tasks are in order.`, 'green');
  },
  exitCode: ({ ok, findings }) => (findings.some(({ level }) => level === 'settings') ? 2 : Number(!ok)),
});
