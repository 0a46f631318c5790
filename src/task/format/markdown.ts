/** `end` is where the next line begins. */
export type Heading = { level: number; text: string; start: number; end: number };

const MARKUP = /^ {0,3}(?:(`{3,}|~{3,})([^\n]*)|(#{1,6})(?:[ \t\u3000]|(?=[^\0-\x7f]))([^\n]*))(?:\n|$)/gm;

function scan(text: string): { headings: Heading[]; openFence: string | undefined } {
  const headings: Heading[] = [];
  let openFence: string | undefined;
  for (const match of text.matchAll(MARKUP)) {
    const [line, fence, info = '', hashes = '', title = ''] = match;
    if (openFence) {
      if (fence?.startsWith(openFence) && info.trim() === '') openFence = undefined;
    } else if (fence) {
      if (!(fence.startsWith('`') && info.includes('`'))) openFence = fence;
    } else {
      const name = title.trim().replace(/ #{1,6}$/, '');
      headings.push({ level: hashes.length, text: name, start: match.index, end: match.index + line.length });
    }
  }
  return { headings, openFence };
}

export function headingsOf(text: string): Heading[] {
  return scan(text).headings;
}

/** Ends the last line, and closes a code block left open, which would swallow whatever is added next. */
export function finished(text: string, eol: string): string {
  const { openFence } = scan(text);
  return text + (text === '' || text.endsWith('\n') ? '' : eol) + (openFence ? openFence + eol : '');
}

export function fenced(content: string, language: string = ''): string {
  const longest = (content.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${content.replace(/\n$/, '')}\n${fence}`;
}
