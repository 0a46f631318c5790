import path from 'node:path';

const JUNK = /^(\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|Icon\r|.*:Zone\.Identifier)$/is;

/** What a file manager leaves in any folder that it shows or copies. It is nobody's request, result or work. */
export function isJunk(file: string): boolean {
  return JUNK.test(path.basename(file));
}
