// Agents do not push or open pull requests, but offices made by earlier versions tell them to.
import path from 'node:path';
import { isAgent } from '../../office/role.js';
import { readBytes } from '../../sys/read.js';
import { type Check, faultIn } from './finding.js';

const REMEDY =
  'Agents only commit: intray merges their work, and you land it with "intray merge". Say "commit on your branch" instead.';

export const toldToPush: Check = ({ office }) => {
  const agents = office.roles().filter(isAgent);
  if (agents.length === 0) return [];
  const shared = ['COMPANY.md', 'WORKFLOWS.md'].map((name) => path.join(office.root, '_shared', name));
  return [...shared, ...agents.map((role) => path.join(role.directory, 'AGENTS.md'))].flatMap((file) => {
    const lines = linesThatSayToPush(readBytes(file)?.toString() ?? '');
    const where = lines.length === 1 ? `Line ${lines[0]} tells` : `Lines ${lines.join(', ')} tell`;
    const who = shared.includes(file) ? 'every agent' : 'the agent';
    return faultIn(file, lines.length > 0 && `${where} ${who} to push or to open a pull request. ${REMEDY}`, 'warning');
  });
};

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'gi');

/** An English order opens its clause, or follows a word such as "then". So "the owner will push" is none. */
const LEAD =
  /(?<=(?:^[\s>*+#\d.)-]*|[,:(]\s*|\b(?:and|then|always|please|must|should|also|just|(?:sure|remember|need|have|forget) to)\s+)[*_`]*)/;
const ENGLISH = anyOf(
  /push(?=[*_`]*\s*(?:$|[,.;)]|(?:it|them|and|when|after|before|once|everything|origin|upstream)\b(?! back)))/,
  /push(?= (?:to )?(?:[\w'`/-]+ ){0,3}`?(?:branch(?:es)?|commits?|changes?|work|code|fix(?:es)?|origin|remote|github|gitlab|main|master)\b)(?! (?:notif|back|for))/,
  /push(?= to it\b)/,
  /(?:open|create|raise|submit|file|make|send) (?:(?:an?|the|one|your|new|draft|github) )*(?:(?:pull|merge)[ -]requests?|PRs?)\b(?! (?:comment|review|description|title))/,
);
const ORDER = anyOf(
  new RegExp(`${LEAD.source}(?:${ENGLISH.source})`),
  /\b(?:git push|gh pr create|glab mr create)\b/,
  // It must end in a Japanese character, or an English sentence that ends in "push" would match.
  /(?:\bpush|プッシュ)[` ]*(?:を?(?:し|する|せよ|行[ういっ])|[、。]|$)(?<=[^ -~])/,
  /(?:\bPR|プルリク(?:エスト)?|マージリクエスト|pull request) *[をも]? *(?:作成|作[るりっれ]|出[すしせ]|開[くきいけ]|立て|送[るりっ]|上げ|オープン)/,
);

/** English mostly forbids before the verb. */
const FORBIDS_NEXT = /\b(?:never|not|no|nor|cannot|without|avoid)\b(?! forget)|n['’]t\b(?! forget)/i;
/** Japanese forbids after it. Its passive and its past, as in プッシュされた, order nothing either. */
const FORBIDS_LAST =
  /ない(?!と|限り)|ません|禁止|不要|不可|せず|ずに|な$|だめ|ダメ|厳禁|(?:され|した(?!ら|後|あと|上))|\b(?:forbidden|not allowed|denied)\b/;
/** A condition or a reason ends what its "not" applies to: "If it has no remote, push to ...". */
const CONDITION = /^[\s>*+\d.)-]*(?:if|when|once|unless|after|since)\b[^,]*,/i;
/** A sentence may run over several lines, but not into the next item or paragraph. */
const SENTENCE_END = /(?<=[.;!?](?=\s)|[。！？])|(?<=\n)(?=\s*(?:\n|[-*+#|]\s|#|\d+[.)]\s))/;

/** The numbers of the lines, from 1. It goes by common phrases, so it can miss one. */
export function linesThatSayToPush(text: string): number[] {
  // Settings and comments order nothing. Their line breaks stay, so that lines keep their numbers.
  const prose = text
    .replaceAll('\r\n', '\n')
    .replace(/^\ufeff?---\n(?:.*\n)*?---|<!--[\s\S]*?-->/g, (hidden) => hidden.replace(/[^\n]/g, ''));
  const lines = new Set<number>();
  let line = 1;
  const breaksIn = (part: string): number => part.split('\n').length - 1;
  for (const sentence of prose.split(SENTENCE_END)) {
    const flat = sentence.replaceAll('\n', ' ');
    for (const { index } of flat.matchAll(ORDER)) {
      const [before, after] = [flat.slice(0, index).replace(CONDITION, ''), flat.slice(index)];
      const isForbidden = FORBIDS_NEXT.test(before) || FORBIDS_LAST.test(after.split(/(?<=[してり])、/)[0] ?? '');
      if (!isForbidden) lines.add(line + breaksIn(sentence.slice(0, index)));
    }
    line += breaksIn(sentence);
  }
  return [...lines];
}
