// An approved handoff becomes a task, and the task's outcome goes into its receipt.

import path from 'node:path';
import { unlessRefusal } from '../../changes/joining/handwork.js';
import { tasksWithId } from '../../engine/find.js';
import { steer } from '../../engine/steer.js';
import type { Workplace } from '../../engine/workplace.js';
import { commitOf } from '../../git/git.js';
import { type Mirror, refOf } from '../../git/mirror.js';
import { submitOnce } from '../../org/submit.js';
import type { GoodEntry } from '../../queue/entry.js';
import type { Locator } from '../../queue/locate.js';
import { openMirror } from '../../run/checkouts/mirrors.js';
import { UsageError } from '../../sys/errors.js';
import { exists, readBytes } from '../../sys/read.js';
import { cutToBytes } from '../../sys/text.js';
import { writeDurably } from '../../sys/write.js';
import type { Draft } from '../../task/create.js';
import { fenced, finished, reportOf } from '../../task/format/body.js';
import { MAX_QUOTED_REPORT_BYTES } from '../../task/format/document.js';
import { phrases } from '../../task/format/phrases.js';
import { bodyOf, type Task } from '../../task/task.js';
import { type Handoff, isEdited } from './assess.js';
import { type ReceiptChange, withSection } from './receipt.js';
import type { Receiver } from './receiver.js';
import { applyFor, dependantsOf, type HandoffRepo } from './repos.js';
import { type HandoffRequest, triggerOf } from './request.js';

/** The work is under way again, so an earlier check of it no longer holds. */
const UNCHECKED: ReceiptChange = { check: 'owed', task_succeeded: undefined, preflights_begun: undefined };

const WORDS = {
  en: {
    origin: 'Handoff',
    copy: 'Working copy',
    apply: 'Commands that make the change',
    preflight: 'Preflight',
    closing:
      'Commit your work, and leave the results in place. The handoff closes only if the same commands, run again on your commit, pass and change nothing.',
    passOn: "If this repository's behaviour or results change, or if in doubt, use handoff_send to tell",
  },
  ja: {
    origin: '引き継ぎ',
    copy: '作業用コピー',
    apply: '変更を適用するコマンド',
    preflight: '事前確認',
    closing:
      '作業はコミットし、結果のファイルは残してください。そのコミットで同じコマンドをもう一度実行し、成功して何も変わらない場合にのみ、引き継ぎは完了します。',
    passOn: 'このリポジトリの動作や結果が変わった場合（迷った場合も）、handoff_send で知らせる相手',
  },
};

/** The change, if any, that brings an approved handoff's receipt into line with its task. Makes the task if need be. */
export async function followTask(
  receiver: Receiver,
  handoff: Handoff,
  locate: Locator,
): Promise<ReceiptChange | undefined> {
  const { workplace, repo } = receiver;
  const { receipt, request, address, state } = handoff;
  if (!receipt?.task) {
    if (!request || state !== 'in_progress') return undefined;
    const draft = (): Draft => draftFor(receiver, handoff, request);
    try {
      return { task: await submitOnce(workplace, `handoff.${address}.${receipt?.approved_at}`, draft, 'intray') };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return { task_problem: `Its task could not be made. ${error.message}` };
    }
  }
  const { found, still } = locate(receipt.task);
  const [entry] = found;
  // A task that is moving, or whose file is bad, is the queue's business for now.
  if (entry ? !entry.task : !still) return undefined;
  const task = entry?.task;
  if (task?.outcome === 'succeeded') {
    // One that was moved to done/ by hand has no time.
    const task_succeeded = task.header.finished_at ?? 'by hand';
    if (task_succeeded === receipt.task_succeeded) return undefined;
    const due: ReceiptChange = { ...UNCHECKED, check: 'due', check_problem: undefined, task_succeeded };
    const result = await resultOf(receiver, handoff, task);
    // With no branch, its work can only be in the checkout.
    return { ...result, ...due, commit: result.commit ?? (await commitOf(repo.path, 'HEAD')) };
  }
  if (task?.outcome && task.outcome !== 'failed') {
    const disposition = task.outcome === 'rejected' ? 'rejected' : 'abandoned';
    const reason = `Its task ${task.id} was ${task.outcome}. ${task.header.outcome_reason ?? ''}`;
    return { ...(await resultOf(receiver, handoff, task)), disposition, reason };
  }
  // The receipt has all that is needed of a task that succeeded.
  if (!task && receipt.task_succeeded) return undefined;
  const failure = task?.outcome && `Its task ${task.id} failed. ${task.header.outcome_reason ?? ''}`.trim();
  const task_problem = task ? failure : `Its task ${receipt.task} is gone.`;
  return task_problem === receipt.task_problem && !receipt.task_succeeded ? undefined : { ...UNCHECKED, task_problem };
}

/** The task's report, and where it left its work. */
async function resultOf({ workplace, repo }: Receiver, { receipt }: Handoff, task: Task): Promise<ReceiptChange> {
  const heading = phrases[workplace.office.company.wording].report;
  const { branch, set_aside } = task.header;
  const report = cutToBytes(reportOf(bodyOf(task)), MAX_QUOTED_REPORT_BYTES);
  // A repository that cannot be read is for the closing check to report.
  const mirror = branch || set_aside ? await openMirror(workplace, repo).catch(unlessRefusal) : undefined;
  const tip = branch && ((mirror && tipOf(mirror, branch)) ?? task.header.commit);
  return {
    task_problem: undefined,
    branch: tip && branch,
    commit: tip,
    left_in: set_aside && path.resolve(set_aside, mirror?.owner.prefix ?? ''),
    evidence: withSection(receipt?.evidence, heading, report && finished(report, '\n')),
  };
}

/** The office's, which the owner's repository may not have yet, unless the owner has moved theirs. */
function tipOf(mirror: Mirror, branch: string): string | undefined {
  const theirs = mirror.ownersTipOf(branch);
  const ours = mirror.tipOf(branch);
  return theirs === mirror.refs.get(refOf('published', branch)) ? (ours ?? theirs) : (theirs ?? ours);
}

function draftFor({ workplace, repo, graph }: Receiver, handoff: Handoff, request: HandoffRequest): Draft {
  const words = WORDS[workplace.office.company.wording];
  const { receipt, address } = handoff;
  const copy = workingCopyOf(repo, handoff);
  const dependants = dependantsOf(graph.repos, repo.name);
  const apply = applyFor(repo, request);
  const parts = [
    `${words.origin}: ${address} (${triggerOf(request)})`,
    copy && `${words.copy}: ${copy}`,
    finished(request.body, '\n').trimEnd(),
    apply.length > 0 && `### ${words.apply}\n\n${fenced(apply.join('\n'), 'sh')}`,
    receipt?.promotion && `### ${words.preflight}\n\n${receipt.promotion}`,
    receipt?.check_problem,
    receipt?.evidence,
    receipt?.diff && fenced(receipt.diff, 'diff'),
    words.closing,
    dependants.length > 0 && `${words.passOn}: ${dependants.join(', ')}`,
  ];
  return {
    assignee: receipt?.role ?? '',
    title: request.title,
    body: parts.filter(Boolean).join('\n\n'),
    repo: repo.name,
    // An earlier task's work is carried on.
    branch: receipt?.branch,
    verify: request.verify.length > 0 ? request.verify : undefined,
    extra: { handoff: address },
  };
}

export function workingCopyOf({ path: checkout, plan_dir }: HandoffRepo, { id }: Handoff): string | undefined {
  return plan_dir && path.join(checkout, plan_dir, `${id}.md`);
}

/** The copy is the receiver's to edit, so one that is there already stays. */
export async function importWorkingCopy(repo: HandoffRepo, handoff: Handoff): Promise<void> {
  const [copy, content] = [workingCopyOf(repo, handoff), readBytes(handoff.file)];
  if (copy && content && !exists(copy) && !isEdited(handoff)) await writeDurably(copy, content);
}

/** Cancels the task of a handoff that is being closed some other way. */
export async function stopTask(workplace: Workplace, handoff: Handoff, reason: string, by: string): Promise<void> {
  const entry = await openTaskOf(workplace, handoff);
  if (entry) await steer(workplace, entry, { type: 'cancel', reason }, by);
}

export async function openTaskOf(workplace: Workplace, { receipt }: Handoff): Promise<GoodEntry | undefined> {
  const [entry] = receipt?.task ? await tasksWithId(workplace, receipt.task) : [];
  return entry?.task.outcome ? undefined : entry;
}
