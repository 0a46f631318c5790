// Reads _shared/schedules/. An office with no schedules pays one listing, and never loads croner.

import type { Stats } from 'node:fs';
import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { aboutFile, badFile } from '../../org/patrol/files.js';
import { problemOf } from '../../org/triage.js';
import { readContent } from '../../queue/entry.js';
import { isTaskFile, isTemporaryFile } from '../../queue/file-names.js';
import type { Layout } from '../../queue/layout.js';
import { BadFile, NOT_ALLOWED, tolerating } from '../../sys/errors.js';
import { FileCache } from '../../sys/file-cache.js';
import { list } from '../../sys/read.js';
import { removeTree } from '../../sys/write.js';
import type { Problem } from '../../task/problem.js';
import type { Template, templateFrom } from './template.js';

export const schedulesOf = (layout: Layout): string => path.join(path.dirname(layout.tasks), 'schedules');

/** For each template, a record of how far its slots have been dealt with. */
export const cursorsOf = (layout: Layout): string => path.join(layout.state, 'schedules');

type Parsed = { template?: Template; problem?: string };

export class ScheduleFolder {
  private readonly parsed = new FileCache<Parsed>();

  constructor(private readonly workplace: Workplace) {}

  async read(): Promise<{ templates: Template[]; problems: Problem[] }> {
    const { layout, office } = this.workplace;
    const names = list(schedulesOf(layout)).filter((name) => !isTemporaryFile(name) && !/^readme(\.|$)/i.test(name));
    const files = names.sort().map((name) => path.join(schedulesOf(layout), name));
    const [templates, problems]: [Template[], Problem[]] = [[], []];
    this.parsed.keepOnly(files);
    for (const file of files) {
      const { templateFrom } = await import('./template.js');
      const zone = office.company.timezone;
      const parse = (stats: Stats): Parsed | undefined => parseFile(file, stats, zone, templateFrom);
      const parsed = tolerating(NOT_ALLOWED, () => this.parsed.get(file, parse, zone));
      const { template, problem = template && problemOf(this.workplace, template.model) } = parsed ?? {};
      if (problem) problems.push(aboutFile(badFile, layout.root, file, problem));
      else if (template) templates.push(template);
    }
    return { templates, problems };
  }
}

function parseFile(
  file: string,
  stats: Stats,
  zone: string | undefined,
  make: typeof templateFrom,
): Parsed | undefined {
  const name = path.basename(file);
  if (stats.isDirectory()) return undefined;
  if (!isTaskFile(name)) return { problem: 'Only *.md files are schedules. Rename it to end in .md.' };
  const content = readContent(file, { name: name.slice(0, -'.md'.length), state: 'inbox', zone });
  if (!content?.task) return content && { problem: content.problem };
  try {
    return { template: make(content.task, stats.ctimeMs) };
  } catch (error) {
    if (error instanceof BadFile) return { problem: error.message };
    throw error;
  }
}

/** A schedule that is put back later starts afresh, rather than catching up. */
export function forgetRemovedSchedules(layout: Layout): void {
  const present = new Set(list(schedulesOf(layout)).map((file) => path.parse(file).name));
  for (const file of list(cursorsOf(layout))) {
    if (!present.has(path.parse(file).name))
      tolerating(NOT_ALLOWED, () => removeTree(path.join(cursorsOf(layout), file)));
  }
}
