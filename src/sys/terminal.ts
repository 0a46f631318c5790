// Data goes to stdout and messages to stderr. Whatever a task says reaches the terminal as plain text.
import fs from 'node:fs';
import { eastAsianWidth } from 'get-east-asian-width';
import { hasCode } from './errors.js';
import { printable } from './text.js';

/** Writes straight to the descriptor: it is done when this returns, and Node's streams need not load. */
export function write(fd: 1 | 2, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(fd, bytes, written);
    } catch (error) {
      if (!hasCode(error, 'EAGAIN')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

export function say(message: string): void {
  write(2, `${printable(message)}\n`);
}

export function printJson(value: unknown): void {
  const escaped = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  write(1, `${JSON.stringify(value, undefined, 2).replaceAll(/[\u007f-\u009f]/g, escaped)}\n`);
}

/** Asking Node loads its streams, which takes milliseconds, so files and pipes are ruled out first. */
export const isTerminal = (): boolean => fs.fstatSync(1).isCharacterDevice() && process.stdout.isTTY === true;

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
export type Style = keyof typeof STYLES;
export type Cell = string | [text: string, style: Style | undefined];

/** A screenful of text. */
export class Page {
  private readonly lines: string[] = [];
  private readonly coloured = !process.env.NO_COLOR && isTerminal();

  line(text: string = '', style?: Style): this {
    this.lines.push(this.paint(printable(text), style));
    return this;
  }

  /** Columns line up for Japanese too. */
  table(rows: Cell[][], indent: string = ''): this {
    // A row's last cell is not padded, so it widens no column.
    const widths: number[] = [];
    for (const row of rows) {
      for (const [index, cell] of row.slice(0, -1).entries())
        widths[index] = Math.max(widths[index] ?? 0, widthOf(textOf(cell)));
    }
    for (const row of rows) {
      const cells = row.map((cell, index) => {
        const text = textOf(cell);
        const gap = index < row.length - 1 ? (widths[index] ?? 0) - widthOf(text) + 2 : 0;
        return this.paint(text, typeof cell === 'string' ? undefined : cell[1]) + ' '.repeat(gap);
      });
      this.lines.push((indent + cells.join('')).trimEnd());
    }
    return this;
  }

  toString(): string {
    return this.lines.length > 0 ? `${this.lines.join('\n')}\n` : '';
  }

  private paint(text: string, style: Style | undefined): string {
    return style && this.coloured && text ? `\u001b[${STYLES[style]}m${text}\u001b[0m` : text;
  }
}

const ASCII = /^[ -~]*$/;

function textOf(cell: Cell = ''): string {
  const text = typeof cell === 'string' ? cell : cell[0];
  return ASCII.test(text) ? text : printable(text).replaceAll(/[\n\t]/g, ' ');
}

function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  return [...text].reduce((sum, character) => sum + eastAsianWidth(character.codePointAt(0) ?? 0), 0);
}
