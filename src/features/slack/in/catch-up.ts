// Slack gives up on an event after about five minutes, so what was said while the office was off is read from history.

import path from 'node:path';
import { locateRef } from '../../../engine/find.js';
import { changesOf } from '../../../queue/changes.js';
import { locator } from '../../../queue/locate.js';
import { writeRecord } from '../../../queue/records.js';
import { isFromWrongClock } from '../../../sys/clock.js';
import { exists, list, readJson } from '../../../sys/read.js';
import { parseRef } from '../../../task/ref.js';
import { codeOf, ignoreRefusal } from '../api.js';
import type { Slack } from '../context.js';
import { CLOCK_SKEW_MS } from '../out/post.js';
import { isAboutChannel } from '../problems.js';
import { nameOf, saveState, statePath, type Thread, WATCHED_MS } from '../threads.js';
import { type SlackMessage, timeOfTs, tsOfTime } from './message.js';

/** Enough at once for their syncs to be shared. */
const MESSAGES_AT_ONCE = 16;

/** What acts on a message. */
type Intake = { message(channel: string, message: SlackMessage, mayBeNew: boolean): Promise<void> };
type Missed = { channel: string; message: SlackMessage; isNew: boolean };

export async function catchUp(slack: Slack, intake: Intake): Promise<void> {
  const channels = await channelsOf(slack);
  const startedAt = slack.api.time;
  const { since, readTo } = readBookmark(slack);
  const from = Math.max(since, readTo - CLOCK_SKEW_MS);
  const failures: unknown[] = [];
  const wereUnread = slack.threads.all().filter(({ unread }) => unread);
  const said: Missed[][] = [];
  for (const channel of channels) {
    try {
      said.push(await readChannel(slack, channel, from));
    } catch (error) {
      if (channel === slack.settings.channel || !isAboutChannel(codeOf(error))) failures.push(error);
    }
  }
  failures.push(...(await handleInOrder(intake, said.flat())));
  if (failures.length > 0) throw failures[0];
  for (const thread of wereUnread) await slack.threads.update(thread, () => ({ unread: false }));
  await saveState(slack.workplace, BOOKMARK_FILE, { since, readTo: startedAt });
  const locate = locator(slack.workplace.queue);
  await slack.threads.retire(startedAt, ({ request, asks, changes = {} }: Thread) => {
    if (Object.keys(changes).some((name) => exists(path.join(changesOf(slack.workplace.layout), name)))) return true;
    if (!request) return asks.some(({ settled }) => !settled);
    const { found, still } = locateRef(locate, parseRef(request));
    return !still || (found !== undefined && found.state !== 'archive');
  });
}

/** Slack's own list also has a channel or a direct message that was begun while the office was off. */
async function channelsOf({ api, settings, threads, workplace }: Slack): Promise<Set<string>> {
  type Listed = { channels?: { id: string; user?: string }[] };
  const args = { types: 'public_channel,private_channel,im', exclude_archived: true };
  const pages = (await api.pages<Listed>('users.conversations', args).catch(ignoreRefusal)) ?? [];
  const listed = pages
    .flatMap(({ channels = [] }) => channels)
    .filter(({ user }) => !user || settings.allow.includes(user));
  const noted = list(statePath(workplace, 'channels')).filter((name) => /^[A-Z\d]+$/.test(name));
  const withThreads = threads.all().map(({ channel }) => channel);
  return new Set([settings.channel, ...listed.map(({ id }) => id), ...noted, ...withThreads]);
}

/** History leaves out replies, but says when each thread last had one. So it is read further back than `from`. */
async function readChannel(slack: Slack, channel: string, from: number): Promise<Missed[]> {
  const since = (after: number, messages: SlackMessage[]): Missed[] =>
    messages
      .map((message) => ({ channel, message, isNew: timeOfTs(message.ts) > after }))
      .filter(({ message, isNew }) => isNew || timeOfTs(message.edited?.ts ?? '0') > after);
  const history = await slack.api.messages({ channel }, tsOfTime(from - WATCHED_MS));
  const firsts = history.filter(({ ts, thread_ts = ts }) => thread_ts === ts);
  const said = [since(from, firsts)];

  const inHistory = new Set(firsts.map(({ ts }) => ts));
  const answered = firsts.filter(({ latest_reply = '0' }) => timeOfTs(latest_reply) > from).map(({ ts }) => ts);
  const unknown = slack.threads
    .all()
    .filter((it) => it.channel === channel && (it.unread || !inHistory.has(it.thread)));
  for (const thread of new Set([...unknown.map((it) => it.thread), ...answered])) {
    const place = { channel, thread };
    const after = slack.threads.find(place)?.unread ? timeOfTs(thread) : from;
    const replies = await slack.api.messages(place).catch((error: unknown) => {
      if (codeOf(error) !== 'thread_not_found') throw error;
      return [];
    });
    said.push(since(after, replies));
  }
  return said.flat();
}

/** In the order in which it was said, wherever that was: "pause" in one place and "resume" in another. */
async function handleInOrder(intake: Intake, said: Missed[]): Promise<unknown[]> {
  const failures = new Map<string, unknown>();
  const threadOf = ({ channel, message: { ts, thread_ts = ts } }: Missed): string =>
    nameOf({ channel, thread: thread_ts });
  const handle = (one: Missed): Promise<unknown> =>
    intake.message(one.channel, one.message, one.isNew).catch((error: unknown) => failures.set(threadOf(one), error));
  const together = new Map<string, Promise<unknown>>();
  for (const one of said.sort((a, b) => Number(a.message.ts) - Number(b.message.ts))) {
    if (together.size === MESSAGES_AT_ONCE || together.has(threadOf(one))) {
      await Promise.all(together.values());
      together.clear();
    }
    // What follows a message that failed may depend on it.
    if (!failures.has(threadOf(one))) together.set(threadOf(one), handle(one));
    // Its task is made once what it points to has been fetched, and later ones must not get ahead of it in the queue.
    if (pointsElsewhere(one.message)) await together.get(threadOf(one));
  }
  await Promise.all(together.values());
  return [...failures.values()];
}

function pointsElsewhere({ ts, thread_ts = ts, files, attachments, text = '' }: SlackMessage): boolean {
  return Boolean(files ?? attachments) || thread_ts !== ts || text.includes('slack.com/');
}

/** Nothing from before `since`, the first start, is ever a request. `readTo` moves only after a whole pass. */
type Bookmark = { since: number; readTo: number };

const BOOKMARK_FILE = 'bookmark.json';

/** A time from a clock that was ahead would hide all messages until then. One that is read twice is acted on once. */
export function readBookmark({ workplace, api: { time: now } }: Slack): Bookmark {
  const { since = now, readTo = now } = readJson<Bookmark>(statePath(workplace, BOOKMARK_FILE)) ?? {};
  return {
    since: isFromWrongClock(since, now) ? now : since,
    readTo: isFromWrongClock(readTo, now) ? now - WATCHED_MS : readTo,
  };
}

export async function markFirstStart({ workplace }: Slack): Promise<void> {
  if (exists(statePath(workplace, BOOKMARK_FILE))) return;
  await saveState(workplace, BOOKMARK_FILE, { since: Date.now(), readTo: Date.now() });
}

/** Remembers a channel in which an allowed person has spoken to the bot. */
export async function noteChannel({ workplace, settings }: Slack, channel: string): Promise<void> {
  const file = statePath(workplace, 'channels', channel);
  if (channel !== settings.channel && !exists(file)) await writeRecord(workplace.queue, file, '');
}
