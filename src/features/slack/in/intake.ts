// Acts once on each message, whether it comes by the socket, from the history, or both and several times.

import path from 'node:path';
import { claimOnce, fileNameOfKey, onceKeysOf } from '../../../queue/once.js';
import { exists, readJson } from '../../../sys/read.js';
import { remove, syncDirectory } from '../../../sys/write.js';
import type { Slack } from '../context.js';
import type { ButtonValue } from '../tasks.js';
import { commandIn } from '../text/intent.js';
import type { ShownCommit } from '../threads.js';
import { PerThreadQueue, WATCHED_MS } from '../threads.js';
import { finishRequest, perform, type SlackAction, startRequest } from './actions.js';
import { noteChannel, readBookmark } from './catch-up.js';
import { type Incoming, incomingOf, isNewEdit, recordHandled } from './incoming.js';
import { interpret, interpretEdit } from './interpret.js';
import { type Envelope, isByMember, type SlackMessage, timeOfTs } from './message.js';

/** Holds an action, in the folder of its message's once-only key, until it is done. Offices have it under this name. */
const ACTION_FILE = 'deed';

export class Intake {
  private readonly queue = new PerThreadQueue();
  private readonly strangers = new Set<string>();
  /** Threads are dealt with side by side, but of "pause" and "resume" the later one must win. */
  private lastPauseOrResume: Promise<void> | undefined;

  constructor(private readonly slack: Slack) {}

  /** Resolves once whatever the envelope calls for is on disk. */
  async envelope(body: unknown): Promise<void> {
    const envelope = (body ?? {}) as Envelope;
    const { event } = envelope;
    if (envelope.type === 'block_actions') return this.click(envelope);
    if (!event?.channel || !['message', 'app_mention'].includes(event.type)) return;
    const message = event.subtype === 'message_changed' ? event.message : event;
    if (!message) return;
    // A change to an old message must not make a request of it: its key may never have been claimed, or be gone.
    const oldest = (): number => Math.max(readBookmark(this.slack).since, this.slack.api.time - WATCHED_MS);
    const isChange = message !== event || message.edited !== undefined;
    await this.message(event.channel, message, !isChange || timeOfTs(message.ts) > oldest());
  }

  /** Without `mayBeNew`, only an edit to a message that was acted on counts. */
  async message(channel: string, message: SlackMessage, mayBeNew: boolean): Promise<void> {
    const { slack } = this;
    if (!isByMember(message) || message.user === slack.bot) return;
    const incoming = incomingOf(slack, channel, message, message.user);
    if (!this.allows(incoming)) return;
    const verb = commandIn(incoming.text, () => true)?.verb;
    const isPauseOrResume = verb === 'pause' || verb === 'resume';
    const earlier = isPauseOrResume && this.lastPauseOrResume;
    const handling = this.queue.add(incoming, async () => {
      await earlier;
      // A reply can overtake Slack's confirmation of the question that it answers.
      if (incoming.ts !== incoming.thread) await slack.noticesPosted();
      const thread = slack.threads.find(incoming);
      const isInRequest = thread && Number(incoming.ts) > Number(thread.askedAt ?? 0);
      if (!incoming.isAddressed && !isInRequest && !thread?.heard[incoming.ts]) return;
      const noting = noteChannel(slack, channel);
      const acting = async (): Promise<void> => {
        if (mayBeNew && !thread?.heard[incoming.ts]) await this.once(incoming, () => interpret(slack, incoming));
        if (!isNewEdit(slack.threads.find(incoming), incoming)) return;
        const edit = { ...incoming, key: `${incoming.key}.${incoming.edited}` };
        await this.once(edit, () => interpretEdit(slack, incoming));
      };
      await Promise.all([acting(), noting]);
    });
    if (isPauseOrResume) this.lastPauseOrResume = handling.catch(() => {});
    await handling;
  }

  working(): Promise<unknown>[] {
    return this.queue.pending();
  }

  private async click({ user, channel, message, actions: [action] = [] }: Envelope): Promise<void> {
    if (!user || !channel || !message || !action?.value) return;
    const { action_id: type, action_ts: ts } = action;
    const incoming = incomingOf(this.slack, channel.id, { ts, thread_ts: message.thread_ts ?? message.ts }, user.id);
    if (!this.allows({ ...incoming, isAddressed: true })) return;
    if (type === 'merge' || type === 'discard') {
      // These buttons stay until the change has moved or ended.
      const { branch, repo, commit } = JSON.parse(action.value) as ShownCommit;
      return this.queue.add(incoming, () => this.once(incoming, async () => ({ type, branch, repo, commit })));
    }
    if (type !== 'approve' && type !== 'reject') return;
    const { task, hash } = JSON.parse(action.value) as ButtonValue;
    await this.queue.add(incoming, () => this.once(incoming, async () => ({ type, task, hash })));
    // The buttons have done their work. Should this fail, a second press is only refused.
    const blocks = message.blocks?.filter((block) => block.type !== 'actions');
    const update = { channel: channel.id, ts: message.ts, text: message.text, blocks };
    void this.slack.api.call('chat.update', update).catch(() => {});
  }

  /** The action is decided once and saved under the key, so that a repeat after a crash does the same thing. */
  private async once(incoming: Incoming, decide: () => Promise<SlackAction | 'request' | undefined>): Promise<void> {
    const { slack } = this;
    const { queue, layout } = slack.workplace;
    const directory = path.join(onceKeysOf(layout), fileNameOfKey(incoming.key));
    if (exists(path.join(directory, 'id'))) return finishRequest(slack, incoming, directory);
    const isRepeat = exists(directory);
    if (!isRepeat) {
      const decided = await decide();
      const action = decided === 'request' ? await startRequest(slack, incoming) : decided;
      // Idle talk is claimed too. Read again later, when its thread has moved on, it could mean something.
      const files: Record<string, string> = action ? { [ACTION_FILE]: JSON.stringify(action) } : {};
      await claimOnce(queue, incoming.key, () => files);
    }
    const file = path.join(directory, ACTION_FILE);
    const action = readJson<SlackAction>(file);
    if (!action) return;
    await perform(slack, incoming, action, isRepeat);
    if (action.type === 'amend' || action.type === 'answer')
      await slack.threads.update(incoming, (thread) => recordHandled(thread, incoming));
    remove(file);
    await syncDirectory(directory);
  }

  private allows({ user, isAddressed }: Incoming): boolean {
    const { settings, log } = this.slack;
    if (settings.allow.includes(user)) return true;
    if (isAddressed && !this.strangers.has(user)) {
      this.strangers.add(user);
      log.info(`Slack: ignored ${user}. To allow them, add that ID to slack.allow in _shared/COMPANY.md.`);
    }
    return false;
  }
}
