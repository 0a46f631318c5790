// What intray says in Slack about a change.
import { describeSize, type Size } from '../../../git/diff.js';

export const changeInEnglish = {
  ready: 'Ready to merge',
  blocked: 'Not merged yet',
  size: (size: Size): string => describeSize(size),
  passed: (commands: string, commit: string): string => `${commands} passed on ${commit}.`,
  noChecks: (commit: string): string => `No checks are set for ${commit}.`,
  notPassed: (commit: string): string => `No checks have passed on ${commit}.`,
  willRetry: 'It is tried again by itself. Once that is put right, Merge tries at once.',
  replyToDecide: 'Press a button, or reply `merge` or `discard` in this thread.',
  merge: 'Merge',
  discard: 'Discard',
  merging: (commit: string, target: string): string =>
    `Merging ${commit} into ${target}, once its checks pass there. Until then, \`cancel\` calls it off.`,
  merged: (target: string, commit: string): string => `Merged into ${target}, as ${commit}`,
  discarded: (repo: string): string => `Discarded in ${repo}`,
  sentBack: 'Sent back to be put right',
  heldBack: (target: string): string => `The merge is called off. Nothing goes into ${target} unless you say so again.`,
  alreadyMerged: (target: string): string => `It is in ${target} already.`,
  moved:
    'The change has moved since that was shown, so nothing was done. It is shown anew here as soon as it is ready.',
  shownSince: 'The change was shown after you wrote that, so nothing was done. Read it, and say so again.',
  which: 'Several changes are open here. Please use their buttons.',
  none: 'No change has been shown here yet. It comes with buttons once it is ready.',
};

export const changeInJapanese: typeof changeInEnglish = {
  ready: 'マージできます',
  blocked: 'まだマージできていません',
  size: ({ files, insertions, deletions }) => `${files} ファイル、+${insertions} -${deletions}`,
  passed: (commands, commit) => `${commit} で ${commands} が通りました。`,
  noChecks: (commit) => `${commit} には検証が設定されていません。`,
  notPassed: (commit) => `${commit} は検証を通っていません。`,
  willRetry: '自動でもう一度試します。原因を取り除いて「マージ」を押すと、すぐに試します。',
  replyToDecide: 'ボタンを押すか、このスレッドに `マージ` または `破棄` と返信してください。',
  merge: 'マージ',
  discard: '破棄',
  merging: (commit, target) =>
    `検証が通り次第、${commit} を ${target} にマージします。それまでは \`中止\` で取り消せます。`,
  merged: (target, commit) => `${target} に ${commit} としてマージしました`,
  discarded: (repo) => `${repo} の変更を破棄しました`,
  sentBack: '修正のため差し戻しました',
  heldBack: (target) => `マージを取り消しました。改めて指示があるまで ${target} には入りません。`,
  alreadyMerged: (target) => `すでに ${target} に入っています。`,
  moved: '表示した後に変更が更新されたため、何もしていません。準備ができ次第、ここに改めて表示します。',
  shownSince: 'この返信より後に変更を表示したため、何もしていません。内容を確認して、もう一度伝えてください。',
  which: '変更が複数あります。それぞれのボタンを使ってください。',
  none: 'ここにはまだ変更が表示されていません。準備ができると、ボタン付きで届きます。',
};
