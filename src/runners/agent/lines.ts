import { StringDecoder } from 'node:string_decoder';

/** No CLI prints an event this long; the excess of such a line is dropped. */
const MAX_LINE_LENGTH = 64 * 1024 * 1024;

export type LineReader = { write(chunk: Buffer): void; end(): void };

export function lineReader(onLine: (line: string) => void): LineReader {
  const decoder = new StringDecoder();
  let pending = '';
  const end = (): void => {
    const line = pending;
    pending = '';
    if (line.trim()) onLine(line);
  };
  const write = (chunk: Buffer): void => {
    for (const [index, piece] of decoder.write(chunk).split('\n').entries()) {
      if (index > 0) end();
      if (pending.length < MAX_LINE_LENGTH) pending += piece;
    }
  };
  return { write, end };
}

export function parseLine(line: string): object | undefined {
  if (!line.startsWith('{')) return undefined;
  try {
    return JSON.parse(line) as object;
  } catch {
    return undefined;
  }
}
