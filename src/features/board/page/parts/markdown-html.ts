import MarkdownIt from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';

// HTML in the text stays text, and an image becomes a link, since fetching it would tell its host what was read.
const markdown = new MarkdownIt({ html: false, breaks: true, linkify: true }).disable('image');
// Plain CommonMark would not embolden **「これ」**です, and would take README.md for a web address.
markdown.use(cjkFriendly).linkify.set({ fuzzyLink: false });
markdown.validateLink = (url: string): boolean => /^(https?:\/\/|mailto:)/i.test(url);
markdown.core.ruler.push('board', ({ tokens }) => {
  for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type === 'link_open') token.attrs?.push(['target', '_blank'], ['rel', 'noopener noreferrer']);
    // The content policy forbids the inline style that aligns a column.
    const alignment = String(token.attrGet('style') ?? '').split(':')[1];
    if (alignment) token.attrs = [['class', alignment]];
  }
});

export function htmlOf(text: string): string {
  return markdown.render(text);
}
