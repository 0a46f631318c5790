// What code can tell of a message without an agent. A command is a whole message: "cancel my order" is a request.
import { plain } from '../../../task/format/values.js';

const VERBS = {
  status: 'status|progress|状況|状態|進捗|ステータス',
  cancel: 'cancel|stop|abort|キャンセル|中止|取り消し|取消',
  retry: 'retry|try again|リトライ|再試行|再実行|やり直し',
  pause: 'pause|一時停止|ポーズ',
  resume: 'resume|unpause|再開',
  help: 'help|ヘルプ|使い方',
  approve: 'approved?|承認|許可',
  reject: 'reject(?:ed)?|deny|却下|拒否',
  merge: 'merge(?: it)?|マージ',
  discard: 'discard(?: it)?|破棄',
  yes: 'yes|y|ok|okay|lgtm|go ahead|はい|いいよ|どうぞ|:\\+1:|:ok:',
  no: 'no|n|いいえ|だめ|ダメ|:-1:',
};

type Verb = keyof typeof VERBS;
export type TypedCommand = { verb: Verb; argument?: string };

const POLITE = '(?: please|して(?:ください|下さい)?|します|です|で|は|を?(?:教えて|お願いします)(?:ください)?)?';
/** "merge?" and "マージは" ask about it, and decide nothing. */
const ASKS_ABOUT = /[?？]|は|教えて/;
const ID = '\\d{4}-\\d\\d-\\d\\d-\\d{6}(?:-[a-z0-9]+)?';
/** A name that was written by hand may have spaces. */
const NAME = `${ID}__.+`;
const TASK = new RegExp(`^(?:${ID}|${NAME})$`);
const COMMANDS = Object.entries(VERBS).map(([verb, words]) => ({
  verb: verb as Verb,
  pattern: new RegExp(`^(?:please |intray )?(?:${words})${POLITE}(?: (\\S+|${NAME}))?$`),
}));
const LONGEST_COMMAND = 300;
const LONGEST_COURTESY = 120;

/** `isRole` tells "pause engineer" from "pause billing". */
export function commandIn(text: string, isRole: (name: string) => boolean): TypedCommand | undefined {
  if (text.length > LONGEST_COMMAND) return undefined;
  const words = plain(text)
    .replaceAll(/[`*]|[\s.!?。]+$/g, '')
    .replaceAll(/\s+/g, ' ');
  for (const { verb, pattern } of COMMANDS) {
    const [match, argument] = pattern.exec(words) ?? [];
    if (match === undefined) continue;
    if ((verb === 'merge' || verb === 'discard') && ASKS_ABOUT.test(text)) return undefined;
    if (argument === undefined) return { verb };
    if (verb === 'pause' || verb === 'resume') return isRole(argument) ? { verb, argument } : undefined;
    return TASK.test(argument) && verb !== 'yes' && verb !== 'no' ? { verb, argument } : undefined;
  }
  return undefined;
}

const COURTESIES = new RegExp(
  [
    '\\b(?:(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot)?|thx|ty|cheers|ok(?:ay)?|got it|noted|lgtm)\\b',
    '\\b(?:(?:looks |sounds )?(?:good|great|nice)(?: (?:job|work))?|perfect|cool|awesome|well done)\\b',
    '(?:どうも)?(?:ありがとう?|有難う|有り難う)(?:ございま(?:す|した))?|どうも|あざす|サンキュー|感謝(?:です|します)?',
    '(?:了解|承知|確認)(?:しました|いたしました|です)|了解|助か(?:りました|ります|った)|いいね|完璧(?:です)?|です',
    'お(?:疲れ|つかれ)(?:様|さま)?(?:です|でした)?',
    ':[a-z0-9_+-]+:',
  ].join('|'),
  'g',
);

/** Thanks, an acknowledgement or emoji, and nothing else. */
export function isCourtesy(text: string): boolean {
  if (text === '' || text.length > LONGEST_COURTESY || /[?？]/.test(text)) return false;
  return !/[\p{L}\p{N}]/u.test(plain(text).replaceAll(COURTESIES, '').replaceAll('ー', ''));
}

export function isJapanese(text: string): boolean {
  return /[\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Han}]/u.test(text);
}

const SOMEONE = '<(?:@|!(?:subteam\\^|here|channel|everyone))[^<>]*>';
const GREETING = 'hey|hi|hello|btw|also|so|ok|okay|thanks|thank you|fyi|ping|ねえ|あと|ちなみに|すみません';
/** These make a name part of the sentence, as in "send it to @ken". */
const LEADS_TO_NAME = 'to|with|for|by|from|of|and|or|is|be|ask|tell|add|use|pick|assign|invite|notify|cc:?';

const ANYWHERE = new RegExp(SOMEONE);
const AT_START = new RegExp(`(?:^|[.!?]\\s|[。！？])(?:[\\s*_,、]|:[\\w+-]+:|${GREETING})*${SOMEONE}`, 'im');
const AT_END = new RegExp(`(?<!(?:\\b(?:${LEADS_TO_NAME})|[はを>])\\s*)(?:${SOMEONE}\\s*)+(?:さん)?[.!。！]*$`, 'i');
const ASKS_OF = '(?:please \\w+|pls \\w+|(?:can|could|would|will|do|did|have|are) you)\\b|ご?確認|見て|教えて';
const IN_MIDDLE = new RegExp(`(?<!\\b(?:${LEADS_TO_NAME})\\s*)${SOMEONE}\\s*(?:さん)?[\\s,:、]*(?:${ASKS_OF})`, 'i');
const ASKS = /[?？](?:\s|$)|？|(?:ます|です|ません|でしょう)か/;

/** Whether a message, in Slack's markup, speaks to a colleague rather than only naming one. Code and quotes do not. */
export function isToSomeoneElse(markup: string): boolean {
  const said = markup.replaceAll(/```[\s\S]*?```|`[^`\n]+`|^&gt;.*$/gm, '…').trim();
  return ANYWHERE.test(said) && [AT_START, IN_MIDDLE, AT_END, ASKS].some((form) => form.test(said));
}
