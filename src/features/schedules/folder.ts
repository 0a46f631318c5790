// Reads _shared/schedules/. An office with no schedules pays one listing, and never loads croner.

import path from 'node:path';
import type { Workplace } from '../../engine/workplace.js';
import { aboutFile, badFile } from '../../org/patrol/files.js';
import { problemOf } from '../../org/triage.js';
import { readContent } from '../../queue/entry.js';
import { isTaskFile, isTemporaryFile } from '../../queue/file-names.js';
import type { Layout } from '../../queue/layout.js';
import { BadFile, NOT_ALLOWED, tolerating } from '../../sys/errors.js';
import { list, stat, versionOf } from '../../sys/read.js';
import { removeTree } from '../../sys/write.js';
import type { Problem } from '../../task/problem.js';
import type { Template } from './template.js';

export const schedulesOf = (layout: Layout): string => path.join(path.dirname(layout.tasks), 'schedules');

/** For each template, a record of how far its slots have been dealt with. */
export const cursorsOf = (layout: Layout): string => path.join(layout.state, 'schedules');

export type Schedules = { templates: Template[]; problems: Problem[] };

type Reading = { version: string; template?: Template; problem?: string };

export class ScheduleFolder {
  private readings = new Map<string, Reading>();

  constructor(private readonly workplace: Workplace) {}

  /** A file is parsed again only when it has changed. */
  async read(): Promise<Schedules> {
    const { layout } = this.workplace;
    const found: Schedules = { templates: [], problems: [] };
    const readings = new Map<string, Reading>();
    for (const name of list(schedulesOf(layout)).sort()) {
      if (isTemporaryFile(name) || /^readme(\.|$)/i.test(name)) continue;
      const file = path.join(schedulesOf(layout), name);
      const reading = await this.readFile(file);
      if (!reading) continue;
      readings.set(file, reading);
      const { template, problem = template && problemOf(this.workplace, template.model) } = reading;
      if (problem) found.problems.push(aboutFile(badFile, layout.root, file, problem));
      else if (template) found.templates.push(template);
    }
    this.readings = readings;
    return found;
  }

  private async readFile(file: string): Promise<Reading | undefined> {
    const stats = tolerating(NOT_ALLOWED, () => stat(file));
    if (!stats || stats.isDirectory()) return undefined;
    const zone = this.workplace.office.company.timezone;
    const version = `${versionOf(stats)}:${stats.ctimeMs}:${zone}`;
    const known = this.readings.get(file);
    if (known?.version === version) return known;
    const name = path.basename(file);
    if (!isTaskFile(name)) return { version, problem: 'Only *.md files are schedules. Rename it to end in .md.' };
    const content = readContent(file, { name: name.slice(0, -'.md'.length), state: 'inbox', zone });
    if (!content?.task) return content && { version, problem: content.problem };
    const { templateFrom } = await import('./template.js');
    try {
      return { version, template: templateFrom(content.task, stats.ctimeMs) };
    } catch (error) {
      if (error instanceof BadFile) return { version, problem: error.message };
      throw error;
    }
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
