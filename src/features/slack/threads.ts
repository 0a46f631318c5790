// Which request each thread is about. Threads that are long over lie in a folder that is never listed.

import path from 'node:path';
import * as v from 'valibot';
import type { Workplace } from '../../engine/workplace.js';
import { readRecords, writeRecord } from '../../queue/records.js';
import { DAY } from '../../sys/clock.js';
import { readJson } from '../../sys/read.js';
import { makeDurableDirectory, move } from '../../sys/write.js';
import type { Language } from '../../task/format/phrases.js';
import type { Task } from '../../task/task.js';
import type { Destination } from './api.js';
import { timeOfTs } from './in/message.js';

/** Only the daemon that holds Slack's lease writes here. */
export const statePath = ({ layout }: Workplace, ...parts: string[]): string =>
  path.join(layout.state, 'slack', ...parts);

export function saveState(workplace: Workplace, file: string, value: object): Promise<void> {
  return writeRecord(workplace.queue, statePath(workplace, file), JSON.stringify(value));
}

export type ThreadId = Required<Destination>;

/** A question or a decision that was put to a person, in the message `ts`. `task` may also be an address. */
export type PostedAsk = { task: string; kind: 'question' | 'decision'; ts: string; hash?: string; settled?: boolean };

/** What a merge or a discard is pinned to. A button carries it. */
export type ShownCommit = { branch: string; repo: string; commit: string };

/** What a thread has been told of a change. */
export type PostedChange = {
  /** The change's own request, and how many messages there have been. */
  request: string;
  posts: number;
  /** The latest message with buttons. `text` is kept until they are taken away. */
  offer?: ShownCommit & { channel: string; ts: string; text?: string };
  /** The key of the problem that the offer is for. Without one, the next problem is posted. */
  problem?: string;
  timesSentBack?: number;
  closedAt?: string;
};

export type Thread = ThreadId & {
  language: Language;
  /** Its latest request, as `formatRef` names it. */
  request?: string;
  /** The message that made that request. */
  askedAt?: string;
  /** Each message that was acted on, as it last read, by which an edit is recognised. */
  heard: Record<string, { digest: string; edited?: string }>;
  /** What others said up to this message has been quoted to the request. */
  quotedTo?: string;
  asks: PostedAsk[];
  /** Set for a request that was made here. `shown` is a digest of the message's text. */
  progress?: { ts?: string; shown?: string; final?: boolean };
  /** `run` tells the reports of a request that has run again apart. */
  reported?: { request: string; ts: string; run?: string };
  /** By the name of each change's record. */
  changes?: Record<string, PostedChange>;
  /** It began before intray knew of it, so it may have replies that catching up has passed over. */
  unread?: boolean;
};

const threadShape = v.object({
  channel: v.string(),
  thread: v.string(),
  heard: v.object({}),
  asks: v.array(v.unknown()),
});

export const WATCHED_MS: number = 14 * DAY;

/** The frontmatter key that ties a request to its thread. */
export const THREAD_KEY = 'slack_thread';

export const nameOf = ({ channel, thread }: ThreadId): string => `${channel}/${thread}`;

const fileOf = ({ channel, thread }: ThreadId): string => `${channel}-${thread}.json`;

export function threadOfTask(task: Task | undefined): ThreadId | undefined {
  const [, channel, thread] = /^(\w+)\/(\d+\.\d+)$/.exec(String(task?.data[THREAD_KEY])) ?? [];
  return channel && thread ? { channel, thread } : undefined;
}

/** Steps for the same thread run one after another; those for different threads run side by side. */
export class PerThreadQueue {
  private readonly last = new Map<string, Promise<unknown>>();

  add<T>(place: ThreadId, step: () => Promise<T>): Promise<T> {
    const name = nameOf(place);
    const result = (this.last.get(name) ?? Promise.resolve()).then(step);
    const forget = (): void => void (this.last.get(name) === ended && this.last.delete(name));
    const ended: Promise<void> = result.then(forget, forget);
    this.last.set(name, ended);
    return result;
  }

  pending(): Promise<unknown>[] {
    return [...this.last.values()];
  }
}

export class Threads {
  private readonly live = new Map<string, Thread>();
  private readonly saving = new PerThreadQueue();

  constructor(private readonly workplace: Workplace) {
    for (const { file: _, ...thread } of readRecords<Thread>(statePath(workplace, 'threads'), '', threadShape)) {
      this.live.set(nameOf(thread), thread);
    }
  }

  all(): Thread[] {
    return [...this.live.values()];
  }

  find(place: ThreadId): Thread | undefined {
    return this.live.get(nameOf(place)) ?? readJson<Thread>(statePath(this.workplace, 'past', fileOf(place)));
  }

  /** Where a request's change was shown, which is then the place for all else about it. */
  showingChangeOf(request: string): Thread | undefined {
    return this.all().find(({ changes = {} }) => Object.values(changes).some((told) => told.request === request));
  }

  languageOf(place: ThreadId | undefined): Language {
    return (place && this.find(place)?.language) ?? this.workplace.office.company.wording;
  }

  /** The change shows at once, and is durable when this resolves. */
  update(place: ThreadId, change: (thread: Thread) => Partial<Thread>): Promise<void> {
    const { channel, thread } = place;
    const before = this.find(place) ?? { channel, thread, language: this.languageOf(place), heard: {}, asks: [] };
    const after = { ...before, ...change(before) };
    this.live.set(nameOf(place), after);
    return this.saving.add(place, () => saveState(this.workplace, `threads/${fileOf(place)}`, after));
  }

  updateChange(place: ThreadId, name: string, edit: (told: PostedChange) => Partial<PostedChange>): Promise<void> {
    return this.update(place, ({ changes }) => {
      const told = changes?.[name] ?? { request: '', posts: 0 };
      return { changes: { ...changes, [name]: { ...told, ...edit(told) } } };
    });
  }

  /** Stops watching threads that have been quiet for 14 days, unless `isOpen`. */
  async retire(now: number, isOpen: (thread: Thread) => boolean): Promise<void> {
    const isQuiet = ({ reported, thread, heard, asks }: Thread): boolean =>
      [thread, reported?.ts ?? thread, ...Object.keys(heard), ...asks.map(({ ts }) => ts)].every(
        (ts) => timeOfTs(ts) < now - WATCHED_MS,
      );
    await makeDurableDirectory(statePath(this.workplace, 'past'));
    for (const thread of this.all().filter((thread) => isQuiet(thread) && !isOpen(thread))) {
      move(statePath(this.workplace, 'threads', fileOf(thread)), statePath(this.workplace, 'past', fileOf(thread)));
      this.live.delete(nameOf(thread));
    }
  }
}
