// The parts of Slack's payloads that are read here.

import type { Block } from '../text/blocks.js';

export type SlackFile = {
  id: string;
  name?: string;
  size?: number;
  url_private?: string;
  url_private_download?: string;
  /** `check_file_info` when the rest has to be asked for, as in a channel shared with another organisation. */
  file_access?: string;
};

/** A forwarded message, a pasted table, the preview of a link, or what an app has to say. */
export type Attachment = Partial<
  Record<'is_share' | 'is_msg_unfurl' | 'is_reply_unfurl' | 'is_app_unfurl', boolean> &
    Record<'from_url' | 'original_url' | 'channel_id' | 'ts' | 'author_id' | 'author_name' | 'author_subname', string> &
    Record<'pretext' | 'title' | 'title_link' | 'text' | 'image_url' | 'footer' | 'fallback', string>
> & {
  fields?: { title?: string; value?: string }[];
  blocks?: Block[];
  message_blocks?: { message?: Pick<SlackMessage, 'blocks' | 'attachments'> }[];
  attachments?: Attachment[];
  files?: SlackFile[];
};

export type SlackMessage = {
  ts: string;
  thread_ts?: string;
  user?: string;
  username?: string;
  user_profile?: { real_name?: string; name?: string };
  /** These are also set on what an app sends in a person's name. */
  bot_id?: string;
  app_id?: string;
  bot_profile?: { name?: string };
  subtype?: string;
  text?: string;
  files?: SlackFile[];
  attachments?: Attachment[];
  edited?: { ts: string };
  latest_reply?: string;
  metadata?: { event_payload?: { id?: string } };
  blocks?: Block[];
};

export type Envelope = {
  type?: string;
  event?: SlackMessage & { type: string; channel?: string; message?: SlackMessage };
  user?: { id: string };
  channel?: { id: string };
  message?: SlackMessage;
  actions?: { action_id: string; value?: string; action_ts: string }[];
};

const BY_MEMBERS = [undefined, 'thread_broadcast', 'file_share', 'me_message'];

/** Another app's bot passes too, with a member ID of its own, which is not on the allow list. */
export function isByMember(message: SlackMessage): message is SlackMessage & { user: string } {
  return message.user !== undefined && BY_MEMBERS.includes(message.subtype);
}

/** Not one of Slack's own lines, such as that someone has joined. */
export const hasWords = ({ subtype = '' }: SlackMessage): boolean =>
  !/^(channel_|group_|(un)?pinned_|tombstone)/.test(subtype);

export const isDirect = (channel: string): boolean => channel.startsWith('D');
