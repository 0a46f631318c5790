// The queue's notices and refusals are written in English. These say the same in Japanese.

export type Topic = { key: string; kind?: string };

const GISTS: Record<string, string> = {
  approval: '承認を待っています。',
  budget: '予算を使い切ったため、作業を止めています。',
  tasks: '先に終わるはずのタスクが成功しなかったか、見つかりません。このまま進めるか判断してください。',
  handoff: '引き継ぎに対応が必要です。',
  stall: '作業が進んでいないようです。',
  cycle: 'タスクが互いの完了を待っていて、先に進めません。',
  'no-daemon': 'タスクがありますが、担当のデーモンが動いていません。',
  'bad-file': '読み込めないファイルがあります。直すとそのまま処理されます。',
  settings: '設定に誤りがあります。',
};

const PAUSES: Record<string, string> = {
  usage: '利用上限に達したため、一時停止しています。下記の時刻に自動で再開を試みます。',
  login: 'エージェントを起動できないか、ログインできないため、一時停止しています。直したら `再開` と送ってください。',
  disk: 'ディスクの空きが足りないため、一時停止しています。空きができると自動で再開します。',
};

/** It goes above the English, which has the names, times and commands. */
export function gistOf({ key, kind = '' }: Topic): string {
  const gist = kind === 'pause' ? PAUSES[key.split('.').at(-2) ?? ''] : GISTS[kind];
  return gist ?? '確認が必要です。';
}

const REFUSALS: [RegExp, string][] = [
  [/^\S+ (has already ended|ended) as /, 'すでに終了しています。'],
  [/^\S+ is not waiting for (a decision|approval)\./, '判断待ちではありません。'],
  [/^\S+ is already in the queue\./, 'すでに順番待ちです。'],
  [/^\S+ is running\./, '実行中です。止めるには `中止` と送ってください。'],
  [/^\S+ is waiting for /, '待機中です。理由は `状況` で確認できます。'],
];

export function refusal(message: string): string {
  return REFUSALS.find(([pattern]) => pattern.test(message))?.[1] ?? `実行できませんでした。\n\n${message}`;
}
