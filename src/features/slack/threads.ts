// Which request each thread is about. Threads that are long over lie in a folder that is never listed.
import * as v from 'valibot';
import type { Workplace } from '../../engine/workplace.js';
import { readRecords, writeRecord } from '../../queue/records.js';
import { DAY } from '../../sys/clock.js';
import { readJson } from '../../sys/read.js';
import { makeDurableDirectory, move } from '../../sys/write.js';
import type { Language } from '../../task/format/phrases.js';
import type { Task } from '../../task/task.js';
import type { Place } from './api.js';
import { statePath, timeOfTs } from './line.js';
import { Turns } from './turns.js';

export type ThreadPlace = Required<Place>;

/** A question or a decision that was put to a person. `ts` is the message that did so. */
export type Ask = { task: string; kind: 'question' | 'decision'; ts: string; hash?: string; settled?: boolean };

export type Thread = ThreadPlace & {
  language: Language;
  /** Its latest request, as `formatRef` names it. */
  request?: string;
  /** The message that made that request. */
  askedAt?: string;
  /** Each message that was acted on, as it last read, by which an edit is recognised. */
  heard: Record<string, { digest: string; edited?: string }>;
  /** What others said up to this message has been quoted to the request. */
  quotedTo?: string;
  asks: Ask[];
  /** Set for a request that was made here. `shown` is a digest of the message's text. */
  progress?: { ts?: string; shown?: string; final?: boolean };
  reported?: { request: string; ts: string };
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

export const nameOf = ({ channel, thread }: ThreadPlace): string => `${channel}/${thread}`;

export function threadOfTask(task: Task | undefined): ThreadPlace | undefined {
  const [, channel, thread] = /^(\w+)\/(\d+\.\d+)$/.exec(String(task?.data[THREAD_KEY])) ?? [];
  return channel && thread ? { channel, thread } : undefined;
}

export class Threads {
  private readonly live = new Map<string, Thread>();
  private readonly saving = new Turns();

  constructor(private readonly workplace: Workplace) {
    for (const { file: _, ...thread } of readRecords<Thread>(statePath(workplace.layout, 'threads'), '', threadShape)) {
      this.live.set(nameOf(thread), thread);
    }
  }

  all(): Thread[] {
    return [...this.live.values()];
  }

  find(place: ThreadPlace): Thread | undefined {
    return this.live.get(nameOf(place)) ?? readJson<Thread>(this.fileOf(place, 'past'));
  }

  /** The change shows at once, and is durable when this resolves. */
  update(place: ThreadPlace, change: (thread: Thread) => Partial<Thread>): Promise<void> {
    const { office, queue } = this.workplace;
    const { channel, thread } = place;
    const before = this.find(place) ?? { channel, thread, language: office.company.wording, heard: {}, asks: [] };
    const after = { ...before, ...change(before) };
    this.live.set(nameOf(place), after);
    return this.saving.take(nameOf(place), () =>
      writeRecord(queue, this.fileOf(place, 'threads'), JSON.stringify(after)),
    );
  }

  /** Stops watching threads that have been quiet for 14 days, unless `isOpen`. */
  async retire(isOpen: (thread: Thread) => boolean): Promise<void> {
    const isQuiet = ({ reported, thread, heard, asks }: Thread): boolean =>
      [thread, reported?.ts ?? thread, ...Object.keys(heard), ...asks.map(({ ts }) => ts)].every(
        (ts) => timeOfTs(ts) < Date.now() - WATCHED_MS,
      );
    await makeDurableDirectory(statePath(this.workplace.layout, 'past'));
    for (const thread of this.all().filter((thread) => isQuiet(thread) && !isOpen(thread))) {
      move(this.fileOf(thread, 'threads'), this.fileOf(thread, 'past'));
      this.live.delete(nameOf(thread));
    }
  }

  private fileOf({ channel, thread }: ThreadPlace, folder: 'threads' | 'past'): string {
    return statePath(this.workplace.layout, folder, `${channel}-${thread}.json`);
  }
}
