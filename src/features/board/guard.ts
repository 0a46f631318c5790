// The board can start commands, so each request must show where it comes from, and that it has the token.

import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { UsageError } from '../../sys/errors.js';
import { readText } from '../../sys/read.js';
import { isSame } from '../../sys/secrets/compare.js';
import { writeDurably } from '../../sys/write.js';

/** The page may load only its own files, and talk only to its own server. */
export const contentPolicy: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  xFrameOptions: 'DENY',
  strictTransportSecurity: false,
});

/**
 * Refuses a name that someone else's DNS could point here, and any other site's page. An address cannot be
 * pointed elsewhere, and any port will do, since a tunnel may change it.
 */
export function ownSiteOnly(names: string[]): MiddlewareHandler {
  const allowed = new Set(names.map((name) => name.toLowerCase()));
  return async (c, next) => {
    const { host, hostname } = new URL(c.req.url);
    if (hostname !== 'localhost' && !isIP(hostname.replaceAll(/[[\]]/g, '')) && !allowed.has(hostname))
      return c.text(`The board does not answer to the name ${hostname}. See --allow-host in: intray board --help`, 403);
    const origin = c.req.header('origin');
    const from = URL.parse(origin ?? '');
    // A proxy may rewrite Host, and leave its own name in Origin.
    if (origin !== undefined && from?.host !== host && !(from?.port === '' && allowed.has(from.hostname)))
      return c.text('The board answers only its own page.', 403);
    return next();
  };
}

/** A header, never a cookie: a browser would send a cookie to every port, such as a run's own web server. */
export function tokenHoldersOnly(token: string): MiddlewareHandler {
  return async (c, next) =>
    isSame(c.req.header('authorization'), `Bearer ${token}`)
      ? next()
      : c.json({ error: 'Open the link that "intray board" prints.' }, 401);
}

const TOKEN = /^[!-~]{16,200}$/;

/** The token is kept outside the office, and from one start to the next, so that an open page outlives a restart. */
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
