// The board can start commands, so each request must show where it comes from and who sends it.
import { timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { digest } from '../../sys/random.js';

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

export function isSame(given: string | undefined, secret: string): boolean {
  return timingSafeEqual(Buffer.from(digest(given ?? '', 64)), Buffer.from(digest(secret, 64)));
}
