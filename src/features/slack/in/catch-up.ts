// Slack gives up on an event after about five minutes, so what was said while the office was off is read from history.

import { locateRef } from '../../../engine/refs.js';
import { locator } from '../../../queue/locate.js';
import { parseRef } from '../../../task/ref.js';
import { codeOf } from '../api.js';
import { type Line, timeOfTs, tsOfTime } from '../line.js';
import { CLOCK_SKEW_MS } from '../out/post.js';
import { isAboutChannel } from '../problems.js';
import { nameOf, type Thread, WATCHED_MS } from '../threads.js';
import { notedChannels, readBookmark, saveBookmark } from './bookmark.js';
import type { Intake } from './intake.js';
import type { SlackMessage } from './message.js';

/** Enough at once for their syncs to be shared. */
const MESSAGES_AT_ONCE = 16;

type Said = { channel: string; message: SlackMessage; isNew: boolean };

export async function catchUp(line: Line, intake: Intake): Promise<void> {
  const startedAt = Date.now();
  const { since, readTo } = readBookmark(line);
  const from = Math.max(since, readTo - CLOCK_SKEW_MS);
  const failures: unknown[] = [];
  const wereUnread = line.threads.all().filter(({ unread }) => unread);
  const said: Said[][] = [];
  for (const channel of await channelsOf(line)) {
    try {
      said.push(await readChannel(line, channel, from));
    } catch (error) {
      if (channel === line.settings.channel || !isAboutChannel(codeOf(error))) failures.push(error);
    }
  }
  failures.push(...(await hearInOrder(intake, said.flat())));
  if (failures.length > 0) throw failures[0];
  for (const thread of wereUnread) await line.threads.update(thread, () => ({ unread: false }));
  await saveBookmark(line, { since, readTo: startedAt });
  const locate = locator(line.workplace.queue);
  await line.threads.retire(({ request, asks }: Thread) => {
    if (!request) return asks.some(({ settled }) => !settled);
    const { found, still } = locateRef(locate, parseRef(request));
    return !still || (found !== undefined && found.state !== 'archive');
  });
}

/** Slack's own list also has a channel or a direct message that was begun while the office was off. */
async function channelsOf(line: Line): Promise<Set<string>> {
  const { api, settings, threads } = line;
  type Listed = { channels?: { id: string; user?: string }[] };
  const args = { types: 'public_channel,private_channel,im', exclude_archived: true };
  const pages = await api.pages<Listed>('users.conversations', args).catch((error: unknown) => {
    if (codeOf(error) === undefined) throw error;
    return [];
  });
  const listed = pages
    .flatMap(({ channels = [] }) => channels)
    .filter(({ user }) => !user || settings.allow.includes(user));
  const withThreads = threads.all().map(({ channel }) => channel);
  return new Set([settings.channel, ...listed.map(({ id }) => id), ...notedChannels(line), ...withThreads]);
}

/** History leaves out replies, but says when each thread last had one. So it is read further back than `from`. */
async function readChannel(line: Line, channel: string, from: number): Promise<Said[]> {
  const since = (after: number, messages: SlackMessage[]): Said[] =>
    messages
      .map((message) => ({ channel, message, isNew: timeOfTs(message.ts) > after }))
      .filter(({ message, isNew }) => isNew || timeOfTs(message.edited?.ts ?? '0') > after);
  const history = await line.api.messages({ channel }, tsOfTime(from - WATCHED_MS));
  const firsts = history.filter(({ ts, thread_ts = ts }) => thread_ts === ts);
  const said = [since(from, firsts)];

  const inHistory = new Set(firsts.map(({ ts }) => ts));
  const answered = firsts.filter(({ latest_reply = '0' }) => timeOfTs(latest_reply) > from).map(({ ts }) => ts);
  const unknown = line.threads.all().filter((it) => it.channel === channel && (it.unread || !inHistory.has(it.thread)));
  for (const thread of new Set([...unknown.map((it) => it.thread), ...answered])) {
    const place = { channel, thread };
    const after = line.threads.find(place)?.unread ? timeOfTs(thread) : from;
    const replies = await line.api.messages(place).catch((error: unknown) => {
      if (codeOf(error) !== 'thread_not_found') throw error;
      return [];
    });
    said.push(since(after, replies));
  }
  return said.flat();
}

/** In the order in which it was said, wherever that was: "pause" in one place and "resume" in another. */
async function hearInOrder(intake: Intake, said: Said[]): Promise<unknown[]> {
  const failures = new Map<string, unknown>();
  const threadOf = ({ channel, message: { ts, thread_ts = ts } }: Said): string =>
    nameOf({ channel, thread: thread_ts });
  const hear = (one: Said): Promise<unknown> =>
    intake.message(one.channel, one.message, one.isNew).catch((error: unknown) => failures.set(threadOf(one), error));
  const together = new Map<string, Promise<unknown>>();
  for (const one of said.sort((a, b) => Number(a.message.ts) - Number(b.message.ts))) {
    if (together.size === MESSAGES_AT_ONCE || together.has(threadOf(one))) {
      await Promise.all(together.values());
      together.clear();
    }
    // What follows a message that failed may depend on it.
    if (!failures.has(threadOf(one))) together.set(threadOf(one), hear(one));
    // Its task is made once what it points to has been fetched, and later ones must not get ahead of it in the queue.
    if (pointsElsewhere(one.message)) await together.get(threadOf(one));
  }
  await Promise.all(together.values());
  return [...failures.values()];
}

function pointsElsewhere({ ts, thread_ts = ts, files, attachments, text = '' }: SlackMessage): boolean {
  return Boolean(files ?? attachments) || thread_ts !== ts || text.includes('slack.com/');
}
