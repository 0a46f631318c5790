// Slack's markup as plain Markdown.

const CODE = /(```[\s\S]*?```|`[^`\n]+`)/;
const TOKEN = /<([^<>|]+)(?:\|([^<>]*))?>/g;
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

export function mentions(text: string, bot: string): boolean {
  return text.includes(`<@${bot}>`) || text.includes(`<@${bot}|`);
}

/** The mention of `bot` is left out: it is the address, not the request. */
export function markdownOf(text: string, bot: string): string {
  const pieces = text
    .replaceAll('\0', '')
    .replaceAll(new RegExp(`<@${bot}(\\|[^<>]*)?>[:,、]?[ \u3000]?`, 'g'), '')
    .split(CODE);
  return pieces
    .map((piece, index) => (index % 2 === 0 ? prose(piece) : code(piece, pieces[index - 1], pieces[index + 1])))
    .join('')
    .replaceAll(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity)
    .trim();
}

function prose(text: string): string {
  return text
    .replaceAll(/(?<=^|[\s(（「、。_~])\*(?=\S)([^*\n]+)(?<=\S)\*(?=$|[\s.,:;!?)）」、。_~])/g, '**$1**')
    .replaceAll(/(?<=^|[\s(（「、。_*])~(?=[^\s/])([^~\n]+)(?<=\S)~(?=$|[\s.,:;!?)）」、。_*])/g, '~~$1~~')
    .replaceAll(/^( *)[•◦▪]\ufe0e? /gm, '$1- ')
    .replaceAll(TOKEN, (_, target: string, label?: string) => token(target, label, true));
}

/** Markdown wants a fence on a line of its own, and Slack does not. */
function code(text: string, before: string = '', after: string = ''): string {
  const plain = text.replaceAll(TOKEN, (_, target: string, label?: string) => token(target, label, false));
  if (!text.startsWith('```')) return plain;
  const lines = plain.slice(3, -3).replace(/^\n/, '').replace(/\n$/, '');
  return `${before.endsWith('\n') ? '' : '\n'}\`\`\`\n${lines}\n\`\`\`${after.startsWith('\n') ? '' : '\n'}`;
}

function token(target: string, label: string | undefined, mayLink: boolean): string {
  if (/^[@#]/.test(target)) return label ? target[0] + label : target;
  if (target.startsWith('!'))
    return /^!(here|channel|everyone)$/.test(target) || !label ? `@${target.slice(1)}` : label;
  // Slack makes a link of anything that looks like an address, a file name such as main.py included.
  const wasTyped = label === target || label === target.replace(/^(https?:\/\/|mailto:|tel:)/, '');
  if (!label) return target;
  return wasTyped || !mayLink ? label : `[${label}](${target})`;
}
