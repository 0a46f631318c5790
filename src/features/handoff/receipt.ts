// receipts/<chain_id>.md: written only by the receiver.
import * as v from 'valibot';
import { BadFile } from '../../sys/errors.js';
import { oneLine } from '../../sys/text.js';
import { fenced } from '../../task/format/body.js';
import { splitDocument } from '../../task/format/document.js';
import { choice, text, texts, validate, wholeNumber } from '../../task/format/values.js';
import { readFrontmatter } from '../../task/format/yaml-read.js';
import { formatFile } from './request.js';

const FINAL = ['done', 'rejected', 'abandoned', 'superseded'] as const;
export const DISPOSITIONS = [...FINAL, 'blocked', 'awaiting_approval', 'in_progress'] as const;
export type Disposition = (typeof DISPOSITIONS)[number];

/**
 * Whether the change has been shown to be taken up. `owed`: nobody says so yet. `due`: its task says so, and the
 * preflight is to be run on that work. Receipts of earlier versions have none.
 */
const CHECKS = ['owed', 'due', 'failed', 'passed', 'waived'] as const;

export const isFinal = (state: string | undefined): boolean => FINAL.some((final) => final === state);

/** As a receipt holds it. */
export const reasonFrom = (words: string): string => oneLine(words, 1000);

/** An open disposition is worked out afresh from the other keys, so a block lifts once its cause is gone. */
const header = v.object(
  {
    disposition: choice(DISPOSITIONS),
    ...v.partial(
      v.object({
        reason: text,
        request_hash: text,
        /** `substantive`, once a preflight has promoted it. */
        promoted_to: text,
        promotion: text,
        /** Preflights that began and have not ended. */
        preflights_begun: wholeNumber(0),
        approved_by: text,
        approved_at: text,
        /** The role that is to have a task for it. None if it is done by hand. */
        role: text,
        task: text,
        task_problem: text,
        /** When the task succeeded, so that each success is checked once. */
        task_succeeded: text,
        check: choice(CHECKS),
        /** Why the check failed. A waiver keeps it. */
        check_problem: text,
        waived_by: text,
        /** Where the work was left. */
        branch: text,
        commit: text,
        /** Files that changed, and that no commit brings to the checkout. */
        moved: texts,
        /** The folder that holds them. */
        left_in: text,
        updated: text,
      }),
    ).entries,
  },
  `Give it a "disposition:" of ${DISPOSITIONS.join(', ')}; or delete it.`,
);

export type Receipt = v.InferOutput<typeof header> & { evidence?: string; diff?: string };
export type ReceiptChange = Partial<Receipt>;

const DIFF_HEADING = '\n## Diff\n\n';

export function parseReceipt(content: string): Receipt {
  const document = splitDocument(content);
  const keys = validate(header, readFrontmatter(document));
  if (keys.disposition === 'done' && keys.check && keys.check !== 'passed' && keys.check !== 'waived') {
    throw new BadFile('It was set to done with no check. Set it back to "blocked", then use: intray handoff done');
  }
  const body = document.body.replaceAll('\r\n', '\n');
  // No line of a diff can pass for the heading, and the diff comes last.
  const at = body.lastIndexOf(DIFF_HEADING);
  const diff = at < 0 ? undefined : /^(`{3,})diff\n(.*\n)\1\s*$/s.exec(body.slice(at + DIFF_HEADING.length))?.[2];
  return { ...keys, evidence: (diff ? body.slice(0, at) : body).trim() || undefined, diff };
}

export function formatReceipt(id: string, { evidence, diff, disposition, reason, ...keys }: Receipt): string {
  const body = [evidence, diff && DIFF_HEADING.trimStart() + fenced(diff, 'diff')].filter(Boolean).join('\n\n');
  return formatFile({ chain_id: id, disposition, reason, ...keys }, body);
}

/** Ends `evidence` with this section, in place of an earlier one and all after it, so that retries do not pile up. */
export function withSection(evidence: string | undefined, heading: string, content: string | undefined): string {
  const [before = ''] = `\n${evidence ?? ''}`.split(`\n## ${heading}\n`);
  return [before.trim(), content && `## ${heading}\n\n${content}`].filter(Boolean).join('\n\n');
}
