import path from 'node:path';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Operation } from '../../ops/base/operation.js';
import type { Session } from '../../ops/base/session.js';
import { SECOND } from '../../sys/clock.js';
import { messageOf, Refusal, UsageError } from '../../sys/errors.js';
import { packageRoot } from '../../sys/package.js';
import { list, readText } from '../../sys/read.js';
import { MAX_TASK_BYTES } from '../../task/limits.js';
import { Feed } from './feed.js';
import { contentPolicy, isSame, ownSiteOnly, tokenHoldersOnly } from './guard.js';
import { READS, WRITES } from './offered.js';

/** Proxies drop a request that stays silent for much longer. */
const LONGEST_WAIT_MS = 20 * SECOND;
const TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

export function boardApp(session: Session, token: string, names: string[]): Hono {
  return new Hono()
    .use(contentPolicy, ownSiteOnly(names), (c, next) => {
      c.header('Cache-Control', 'no-store');
      return next();
    })
    .route('/', pageRoutes(token))
    .use(tokenHoldersOnly(token))
    .route('/api', apiRoutes(session))
    .onError((error, c) => c.json({ error: messageOf(error) }, error instanceof Refusal ? 400 : 500));
}

/** The page's own files hold nothing of the office. Without a token it shows how to get one. */
function pageRoutes(token: string): Hono {
  const directory = path.join(packageRoot, 'dist', 'board');
  const routes = new Hono();
  for (const file of list(directory)) {
    const [text, type] = [readText(path.join(directory, file)) ?? '', TYPES[path.extname(file)]];
    if (type) routes.get(`/${file}`, (c) => c.body(text, 200, { 'Content-Type': `${type}; charset=utf-8` }));
    else routes.get('/', (c) => c.html(text, isSame(c.req.query('token'), token) ? 200 : 401));
  }
  return routes;
}

function apiRoutes(session: Session): Hono {
  const feed = new Feed(session);
  const routes = new Hono();
  routes.get('/overview', async (c) => {
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), LONGEST_WAIT_MS);
    c.req.raw.signal.addEventListener('abort', () => patience.abort());
    const snapshot = await feed.after(c.req.query('after'), patience.signal).finally(() => clearTimeout(timer));
    return c.json({ ...snapshot, now: Date.now() });
  });
  routes.use(
    bodyLimit({
      maxSize: MAX_TASK_BYTES,
      onError: (c) => c.json({ error: 'That is over the limit of 4 MiB. Put it in a file, and give the path.' }, 413),
    }),
  );
  for (const [name, operation] of Object.entries<Operation>({ ...READS, ...WRITES })) {
    routes.post(`/${name}`, async (c) => {
      const input = await c.req.json().catch(() => Promise.reject(new UsageError('The body must be JSON.')));
      const output = await session.call(operation, input, { signal: c.req.raw.signal });
      if (name in WRITES) feed.expire();
      return c.json(output as object);
    });
  }
  return routes;
}
