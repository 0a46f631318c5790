// Acts once on each message, whether it comes by the socket, from the history, or both and several times.
import path from 'node:path';
import { claimOnce, fileNameOfKey, onceKeysOf } from '../../../queue/once.js';
import { exists, readJson } from '../../../sys/read.js';
import { syncDirectory } from '../../../sys/sync.js';
import { remove } from '../../../sys/write.js';
import type { Decision } from '../decisions.js';
import { type Line, timeOfTs } from '../line.js';
import { isToSomeoneElse } from '../text/asides.js';
import { markdownOf, mentions } from '../text/from-slack.js';
import { isJapanese, orderIn } from '../text/words.js';
import { nameOf, WATCHED_MS } from '../threads.js';
import { Turns } from '../turns.js';
import { noteChannel, readBookmark } from './bookmark.js';
import { contentOf } from './content.js';
import { type Deed, perform } from './deeds.js';
import { type Heard, havingHeard, isNewEdit } from './heard.js';
import { interpret, interpretEdit } from './interpret.js';
import { type Envelope, isByMember, isDirect, type SlackMessage } from './message.js';
import { finishRequest, startRequest } from './request.js';

export class Intake {
  private readonly turns = new Turns();
  private readonly strangers = new Set<string>();
  /** Threads are dealt with side by side, but of "pause" and "resume" the later one must win. */
  private lastSwitch: Promise<void> | undefined;

  constructor(private readonly line: Line) {}

  /** Resolves once whatever the envelope calls for is on disk. */
  async envelope(body: unknown): Promise<void> {
    const envelope = (body ?? {}) as Envelope;
    const { event } = envelope;
    if (envelope.type === 'block_actions') return this.click(envelope);
    if (!event?.channel || !['message', 'app_mention'].includes(event.type)) return;
    const message = event.subtype === 'message_changed' ? event.message : event;
    if (!message) return;
    // A change to an old message must not make a request of it: its key may never have been claimed, or be gone.
    const oldest = (): number => Math.max(readBookmark(this.line).since, Date.now() - WATCHED_MS);
    const isChange = message !== event || message.edited !== undefined;
    await this.message(event.channel, message, !isChange || timeOfTs(message.ts) > oldest());
  }

  /** Without `mayBeNew`, only an edit to a message that was acted on counts. */
  async message(channel: string, message: SlackMessage, mayBeNew: boolean): Promise<void> {
    const { line } = this;
    if (!isByMember(message) || message.user === line.bot) return;
    const heard = this.heardFrom(channel, message, message.user);
    if (!this.allows(heard)) return;
    const verb = orderIn(heard.text, () => true)?.verb;
    const isSwitch = verb === 'pause' || verb === 'resume';
    const earlier = isSwitch && this.lastSwitch;
    const turn = this.turns.take(nameOf(heard), async () => {
      await earlier;
      // A reply can overtake Slack's confirmation of the question that it answers.
      if (heard.ts !== heard.thread) await line.noticesPosted();
      const thread = line.threads.find(heard);
      const isInRequest = thread && Number(heard.ts) > Number(thread.askedAt ?? 0);
      if (!heard.isAddressed && !isInRequest && !thread?.heard[heard.ts]) return;
      const noting = noteChannel(line, channel);
      const acting = async (): Promise<void> => {
        if (mayBeNew && !thread?.heard[heard.ts]) await this.once(heard, () => interpret(line, heard));
        if (!isNewEdit(line.threads.find(heard), heard)) return;
        await this.once({ ...heard, key: `${heard.key}.${heard.edited}` }, () => interpretEdit(line, heard));
      };
      await Promise.all([acting(), noting]);
    });
    if (isSwitch) this.lastSwitch = turn.catch(() => {});
    await turn;
  }

  working(): Promise<unknown>[] {
    return this.turns.pending();
  }

  private async click({ user, channel, message, actions: [action] = [] }: Envelope): Promise<void> {
    if (!user || !channel || !message || !action?.value) return;
    const { action_id: type, action_ts: ts } = action;
    const heard = this.heardFrom(channel.id, { ts, thread_ts: message.thread_ts ?? message.ts }, user.id);
    if ((type !== 'approve' && type !== 'reject') || !this.allows({ ...heard, isAddressed: true })) return;
    const { task, hash } = JSON.parse(action.value) as Decision;
    await this.turns.take(nameOf(heard), () => this.once(heard, async () => ({ type, task, hash })));
    // The buttons have done their work. Should this fail, a second press is only refused.
    const blocks = message.blocks?.filter((block) => block.type !== 'actions');
    const update = { channel: channel.id, ts: message.ts, text: message.text, blocks };
    void this.line.api.call('chat.update', update).catch(() => {});
  }

  /** The deed is decided once and saved under the key, so that a repeat after a crash does the same thing. */
  private async once(heard: Heard, decide: () => Promise<Deed | 'request' | undefined>): Promise<void> {
    const { line } = this;
    const { queue, layout } = line.workplace;
    const directory = path.join(onceKeysOf(layout), fileNameOfKey(heard.key));
    if (exists(path.join(directory, 'id'))) return finishRequest(line, heard, directory);
    const isRepeat = exists(directory);
    if (!isRepeat) {
      const decided = await decide();
      const deed = decided === 'request' ? await startRequest(line, heard) : decided;
      // Idle talk is claimed too. Read again later, when its thread has moved on, it could mean something.
      await claimOnce(queue, heard.key, (): Record<string, string> => (deed ? { deed: JSON.stringify(deed) } : {}));
    }
    const file = path.join(directory, 'deed');
    const deed = readJson<Deed>(file);
    if (!deed) return;
    await perform(line, heard, deed, isRepeat);
    if (deed.type === 'amend' || deed.type === 'answer')
      await line.threads.update(heard, (thread) => havingHeard(thread, heard));
    remove(file);
    await syncDirectory(directory);
  }

  private heardFrom(channel: string, message: SlackMessage, user: string): Heard {
    const { api, bot, threads, workplace } = this.line;
    const { ts, thread_ts: thread = ts, edited } = message;
    const { markup, ...content } = contentOf(message);
    const text = api.withoutTokens(markdownOf(markup, bot));
    const isAddressed = isDirect(channel) || mentions(markup, bot);
    const usual = threads.find({ channel, thread })?.language ?? workplace.office.company.wording;
    return {
      ...{ channel, thread, ts, user, text, isAddressed, ...content },
      key: `slack.${channel}.${ts}`,
      language: isJapanese(text || (content.shared[0]?.text ?? '')) ? 'ja' : usual,
      isAside: !isAddressed && isToSomeoneElse(markup),
      edited: edited?.ts,
    };
  }

  private allows({ user, isAddressed }: Heard): boolean {
    const { settings, log } = this.line;
    if (settings.allow.includes(user)) return true;
    if (isAddressed && !this.strangers.has(user)) {
      this.strangers.add(user);
      log.info(`Slack: ignored ${user}. To allow them, add that ID to slack.allow in _shared/COMPANY.md.`);
    }
    return false;
  }
}
