import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSlacks } from '../../src/features/slack/in/attachments.js';
import { markdownOf } from '../../src/features/slack/text/from-slack.js';
import { commandIn, isCourtesy } from '../../src/features/slack/text/intent.js';
import { inert, split } from '../../src/features/slack/text/to-slack.js';

test.each([
  ['<@UBOT>: *bold* _it_ ~gone~', '**bold** _it_ ~~gone~~'],
  ['2 * 3 * 4, src/*.ts and ~/a ~/b', '2 * 3 * 4, src/*.ts and ~/a ~/b'],
  ['fix <http://main.py|main.py>, mail <mailto:a@b.jp|a@b.jp>', 'fix main.py, mail a@b.jp'],
  ['<https://a.jp/?x=1&amp;y=2> <https://a.jp|ここ>', 'https://a.jp/?x=1&y=2 [ここ](https://a.jp)'],
  ['<@U1> in <#C1|general> <#C2|> <!here> <!subteam^S1|@dev>', '@U1 in #general #C2 @here @dev'],
  ['&gt; a &lt;b&gt; &amp;lt;', '> a <b> &lt;'],
  ['• one\n    ◦ two', '- one\n    - two'],
  ['run ```a *b* &amp;&amp; c``` then `*d*`', 'run \n```\na *b* && c\n```\n then `*d*`'],
])('%j is %j in Markdown', (markup, markdown) => {
  expect(markdownOf(markup, 'UBOT')).toBe(markdown);
});

const fragments = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 40, size: 'max' }).map((chosen) => chosen.join(''));

test('no text can ping or pose as a link', () => {
  const texts = fragments('<', '>', '!', '@', '#', '|', 'channel', 'here', 'U1', 'https:', '`', '\n', ' ', '<!');
  fc.assert(
    fc.property(texts, (text) => !/<[!@#]|<https:|@(channel|here)\b/.test(inert(text))),
    { seed: 1, numRuns: 5000 },
  );
  expect(inert('> Array<string> & a < b')).toBe('> Array<string> & a < b');
});

test('splitting loses nothing, fits each piece in a message, and leaves no code block open', () => {
  const texts = fragments('\n```\n', 'x'.repeat(900), '😀'.repeat(700), 'あ。', '\n\n', ' ');
  const content = (text: string) => text.replaceAll(/[\s`]/g, '');
  fc.assert(
    fc.property(texts, (text) => {
      const { pieces } = split(text, Infinity);
      expect(content(pieces.join(''))).toBe(content(text));
      for (const piece of pieces) {
        expect(piece.length).toBeLessThan(4000);
        expect(piece).not.toMatch(/\p{Cs}/u);
        expect((piece.match(/^```/gm)?.length ?? 0) % 2).toBe(0);
      }
    }),
    { seed: 1 },
  );
});

test.each([
  ['Status?', { verb: 'status' }],
  ['状況を教えて', { verb: 'status' }],
  ['進捗は？', { verb: 'status' }],
  ['ｃａｎｃｅｌ　`2027-01-04-103000-k3f9q2`', { verb: 'cancel', argument: '2027-01-04-103000-k3f9q2' }],
  ['中止してください。', { verb: 'cancel' }],
  ['pause engineer', { verb: 'pause', argument: 'engineer' }],
  ['pause billing', undefined],
  ['cancel my subscription', undefined],
  ['help me', undefined],
  ['状況をまとめた資料を作って', undefined],
])('%j as a command is %j', (text, order) => {
  expect(commandIn(text, (name) => name === 'engineer')).toEqual(order);
});

test('thanks is a courtesy only when it asks for nothing', () => {
  const courtesies = [
    'Thanks!',
    'ok, thank you so much :pray:',
    'ありがとうございます🙏',
    '了解です、助かりました',
    '👍',
  ];
  const requests = [
    'Thanks, now in French',
    'ありがとう、英語版もお願い',
    'ok?',
    'looks good to merge',
    '2',
    '確認して',
  ];
  expect(courtesies.filter((text) => !isCourtesy(text))).toEqual([]);
  expect(requests.filter(isCourtesy)).toEqual([]);
});

test("the token goes only to Slack's own hosts", () => {
  const urls = [
    'https://files.slack.com/a',
    'http://files.slack.com/a',
    'https://notslack.com/',
    'https://slack.com.example/',
    '',
  ];
  expect(urls.filter((url) => isSlacks(url, 'https://slack.com/api/'))).toEqual([urls[0]]);
});

test.each([
  ['Merge it!', 'merge'],
  ['マージしてください', 'merge'],
  ['破棄', 'discard'],
  ...['merge?', 'マージは', 'マージして？', 'discard?', 'merge the two lists'].map((text) => [text, undefined]),
])('as a decision on a change, "%s" is %s', (text, verb) => {
  expect(commandIn(text, () => false)?.verb).toBe(verb);
});
