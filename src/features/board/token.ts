import { randomBytes } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import { UsageError } from '../../sys/errors.js';
import { readText } from '../../sys/read.js';
import { writeDurably } from '../../sys/write.js';

const TOKEN = /^[!-~]{16,200}$/;

/** It is kept outside the office, and from one start to the next, so that an open page outlives a restart. */
export async function boardToken(): Promise<string> {
  const { INTRAY_BOARD_TOKEN, XDG_CONFIG_HOME } = process.env;
  if (INTRAY_BOARD_TOKEN) return checked(INTRAY_BOARD_TOKEN, 'INTRAY_BOARD_TOKEN');
  const file = path.join(XDG_CONFIG_HOME || path.join(os.homedir(), '.config'), 'intray', 'board-token');
  if (readText(file) === undefined) await writeDurably(file, `${randomBytes(24).toString('base64url')}\n`, 0o600);
  return checked(readText(file) ?? '', file);
}

function checked(text: string, source: string): string {
  if (TOKEN.test(text.trim())) return text.trim();
  throw new UsageError(
    `${source} must hold 16 to 200 ASCII characters with no spaces. Remove it, and intray makes a token itself.`,
  );
}
