// Tells a word to a colleague from one that only names them.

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

/** Takes the markup of a message that does not mention the bot. Code and quotations speak to nobody. */
export function isToSomeoneElse(markup: string): boolean {
  const said = markup.replaceAll(/```[\s\S]*?```|`[^`\n]+`|^&gt;.*$/gm, '…').trim();
  return ANYWHERE.test(said) && [AT_START, IN_MIDDLE, AT_END, ASKS].some((form) => form.test(said));
}
