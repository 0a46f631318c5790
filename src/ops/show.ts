import * as v from 'valibot';
import { findEntry } from '../engine/find.js';
import { problemOf } from '../org/triage.js';
import { isGood } from '../queue/entry.js';
import { approvalHash } from '../task/fingerprints.js';
import { reportOf, requestOf } from '../task/format/body.js';
import type { Data } from '../task/format/yaml-read.js';
import { bodyOf, textOf } from '../task/task.js';
import { anyone, operation, taskId, toggle } from './base/operation.js';
import type { Preview } from './base/preview.js';
import { sentenceOf, whyNotRunning } from './base/reasons.js';
import { stateCell, summaryOfEntry, type TaskSummary, type TaskTree, treeOf, treeRows } from './base/views.js';

export type TaskDetail = TaskSummary & {
  /** Why it is not running. */
  reasons: string[];
  frontmatter: Data;
  request: string;
  report: string;
  /** The whole file. */
  text: string;
  /** Pass it to `approve`, to approve only the text that was shown. */
  hash?: string;
  /** Set when the task is part of a larger request. */
  tree?: TaskTree;
  /** With `prompt`: what its next run would be sent. */
  prompt?: Preview;
};

export const show = operation({
  name: 'show',
  summary: 'Show a task: its text, why it waits, and the request that it is part of',
  input: v.strictObject({ id: taskId, prompt: toggle('show what its next run would be sent') }),
  allowed: anyone,
  async run(context, { id, prompt }): Promise<TaskDetail> {
    const { workplace } = context;
    const entry = await findEntry(workplace, id);
    const summary = summaryOfEntry(entry, (task) => problemOf(workplace, task));
    if (!isGood(entry))
      return { ...summary, reasons: [summary.problem ?? ''], frontmatter: {}, request: '', report: '', text: '' };
    const { task } = entry;
    const body = bodyOf(task);
    return {
      ...summary,
      reasons: whyNotRunning(workplace, entry).map(sentenceOf),
      frontmatter: task.data,
      request: requestOf(body).trim(),
      report: reportOf(body),
      text: textOf(task),
      hash: task.state === 'waiting' ? approvalHash(task) : undefined,
      tree: task.header.parent || task.header.subtasks ? treeOf(workplace, entry) : undefined,
      prompt: prompt ? await (await import('./base/preview.js')).previewOf(context, task) : undefined,
    };
  },
  cli: {
    args: ['id'],
    examples: ['intray show k3f9q2', 'intray show k3f9q2 --prompt', 'intray show 2027-01-04-103000-k3f9q2 --json'],
    print(task, page) {
      if (task.prompt) {
        const { instructions, text, resumes } = task.prompt;
        if (instructions) page.line('=== Instructions ===', 'bold').line(instructions).line();
        return page
          .line(resumes ? '=== Prompt, to its own conversation ===' : '=== Prompt ===', 'bold')
          .line(text.trimEnd());
      }
      page.table([[task.id, stateCell(task), task.assignee, [task.title, 'bold']]]).line(task.file, 'dim');
      for (const reason of task.reasons) page.line(reason, 'yellow');
      if (task.tree) page.line().table(treeRows(task.tree, task.id));
      if (task.text) page.line().line(task.text.trimEnd());
    },
  },
});
