// What the board serves: the page's files, and the operations that the page may call.

import path from 'node:path';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { add } from '../../ops/add.js';
import type { Operation } from '../../ops/base/operation.js';
import type { Session } from '../../ops/base/session.js';
import { diff } from '../../ops/changes.js';
import { answer, approve, reject } from '../../ops/decide.js';
import { kick } from '../../ops/kick.js';
import { logs } from '../../ops/logs.js';
import { discard, merge } from '../../ops/merge.js';
import { pause, resume } from '../../ops/pause.js';
import { report } from '../../ops/report.js';
import { show } from '../../ops/show.js';
import { amend, cancel, retry } from '../../ops/steer.js';
import { usage } from '../../ops/usage.js';
import { SECOND, withTimeLimit } from '../../sys/clock.js';
import { messageOf, Refusal, UsageError } from '../../sys/errors.js';
import { packageRoot } from '../../sys/package.js';
import { list, readText } from '../../sys/read.js';
import { isSame } from '../../sys/secrets/compare.js';
import { MAX_TASK_BYTES } from '../../task/format/document.js';
import { type BoardSnapshot, Feed } from './feed.js';
import { contentPolicy, ownSiteOnly, tokenHoldersOnly } from './guard.js';
import { decision, waive } from './operations/decision.js';
import { search } from './operations/search.js';
import { timeline } from './operations/timeline.js';

/** No other operation can be reached through the board. */
const READS = { show, logs, timeline, search, usage, decision, diff };
const WRITES = {
  add,
  amend,
  answer,
  approve,
  reject,
  waive,
  cancel,
  retry,
  report,
  kick,
  pause,
  resume,
  merge,
  discard,
};

export type Offered = typeof READS & typeof WRITES;

/** Proxies drop a request that stays silent for much longer. */
const LONGEST_WAIT_MS = 20 * SECOND;
/** Of a result that may be huge, such as a diff. */
const MOST_BYTES = 256 * 1024;
const TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

/** `calls` holds those under way. One may go on after its reply, as a merge does when no daemon is up. */
export function boardApp(session: Session, token: string, names: string[], calls: Set<Promise<unknown>>): Hono {
  return new Hono()
    .use(contentPolicy, ownSiteOnly(names), (c, next) => {
      c.header('Cache-Control', 'no-store');
      return next();
    })
    .route('/', pageRoutes(token))
    .use(tokenHoldersOnly(token))
    .route('/api', apiRoutes(session, calls))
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

function apiRoutes(session: Session, calls: Set<Promise<unknown>>): Hono {
  const feed = new Feed(session);
  const routes = new Hono();
  routes.get('/overview', async (c) => {
    const wait = (signal: AbortSignal): Promise<BoardSnapshot> => feed.after(c.req.query('after'), signal);
    const { value: snapshot } = await withTimeLimit(LONGEST_WAIT_MS, c.req.raw.signal, wait);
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
      const output = await new Promise((reply, refuse) => {
        // A merge's checks may take minutes. Anything else is done to its end first, since the page then reads again.
        const deliver = operation === merge ? reply : undefined;
        const call = session.call(operation, input, { signal: c.req.raw.signal, deliver }).then(reply, refuse);
        calls.add(call);
        void call.then(() => calls.delete(call));
      });
      if (name in WRITES) feed.expire();
      return c.json((operation.abridge?.(output, MOST_BYTES) ?? output) as object);
    });
  }
  return routes;
}
