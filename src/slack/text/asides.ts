// Tells a word to a colleague from one that only names them.

const SOMEONE = '<(?:@|!(?:subteam\\^|here|channel|everyone))[^<>]*>';
const GREETING = 'hey|hi|hello|btw|also|so|ok|okay|thanks|thank you|fyi|ping|ねえ|あと|ちなみに|すみません';
/** These make a name part of the sentence, as in "send it to @ken". */
const LEADS_TO_NAME = 'to|with|for|by|from|of|and|or|is|be|ask|tell|add|use|pick|assign|invite|notify|cc:?';

const ANYWHERE = new RegExp(SOMEONE);
const AT_START = new RegExp(`(?:^|[.!?]\\s|[。！？])(?:[\\s*_,、]|:[\\w+-]+:|${GREETING})*${SOMEONE}`, 'im');
const AT_END = new RegExp(`(?<!(?:\\b(?:${LEADS_TO_NAME})|[はを>])\\s*)(?:${SOMEONE}\\s*)+(?:さん)?[.!。！]*$`, 'i');
const ASKS = /[?？](?:\s|$)|？|(?:ます|です|ません|でしょう)か/;

/** Takes the markup of a message that does not mention the bot. Code and quotations speak to nobody. */
export function isToSomeoneElse(markup: string): boolean {
  const said = markup.replaceAll(/```[\s\S]*?```|`[^`\n]+`|^&gt;.*$/gm, '…').trim();
  return ANYWHERE.test(said) && (AT_START.test(said) || AT_END.test(said) || ASKS.test(said));
}
