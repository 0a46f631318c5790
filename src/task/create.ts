import { BadFile } from '../sys/errors.js';
import { oneLine } from '../sys/text.js';
import { formatTime } from '../sys/zone.js';
import { misplacedConditions } from './conditions.js';
import { addReport, addSection } from './format/body.js';
import { type Language, phrases } from './format/phrases.js';
import { type Patch, patchFrontmatter } from './format/yaml-edit.js';
import type { Header } from './header.js';
import { formatName, newId, slugify } from './name.js';
import { checkLimits, type Task, taskFrom, textOf } from './task.js';

export type Draft = Header & {
  assignee: string;
  title: string;
  body?: string;
  /** Further frontmatter, such as where the request came from. */
  extra?: Patch;
};

/** A new task for inbox/. The body sets no key, except that one which asks for approval is held for it. */
export function createTask(draft: Draft, at: { now: number; zone: string | undefined; language: Language }): Task {
  const { id = newId(at.now, at.zone), assignee, from, priority = 'normal', title, body: text, extra, ...keys } = draft;
  const words = phrases[at.language];
  const line = oneLine(title);
  // A title that is too long for one line loses nothing: it leads the request.
  const request = [line !== title.trim() || !text?.trim() ? title : '', text ?? ''].filter(Boolean).join('\n\n');
  const empty = { text: '', eol: '\n', reportHeading: 1 };
  const body = addReport(addSection(empty, { heading: words.request, text: request }), words.report, '');
  const document = patchFrontmatter(
    { opening: '---\n', frontmatter: '', closing: '---\n', body: body.text, eol: '\n' },
    {
      ...{ id, assignee, from, priority, status: 'inbox', title: line },
      ...(keys as Patch),
      ...extra,
      ...conditionsFor(draft, body.text),
      created_at: formatTime(at.now, at.zone),
      report_heading: body.reportHeading > 1 ? body.reportHeading : undefined,
    },
  );
  const task = taskFrom(document, {
    name: formatName({ id, assignee, slug: slugify(line) }),
    state: 'inbox',
    zone: at.zone,
  });
  checkLimits(task, Buffer.byteLength(textOf(task)));
  return task;
}

function conditionsFor(draft: Draft, whole: string): Patch {
  // A long title leads the request, and would make a header at the top of the body look like a quotation.
  const asked = [whole, draft.body ?? ''].flatMap((text) => misplacedConditions(text, true));
  const unmet = asked.find(({ condition }) => condition !== 'approval' && draft[condition] === undefined);
  if (unmet) {
    throw new BadFile(
      `"${unmet.line}" in the text would not hold the task. Give it as an option, ` +
        `--${unmet.condition.replace('_', '-')}. If it is only an example, begin its line with ">".`,
    );
  }
  return asked.some(({ condition }) => condition === 'approval') ? { approval: 'required' } : {};
}
