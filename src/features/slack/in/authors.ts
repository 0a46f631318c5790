// Who wrote a message, as a reader would know them.
import { oneLine } from '../../../sys/text.js';
import type { Api } from '../api.js';
import type { SlackMessage } from './message.js';

type Profile = { real_name?: string; name?: string };

/** Gives "Name (@ID)": the ID is how a mention reads. An app without the scope users:read may get only that. */
export function authorFinder(api: Api): (message: SlackMessage) => Promise<string | undefined> {
  const profiles = new Map<string, Profile | undefined>();
  let mayAsk = true;
  async function profileOf(user: string): Promise<Profile | undefined> {
    if (mayAsk && !profiles.has(user)) {
      const answer = await api.call<{ user?: Profile }>('users.info', { user }).catch(() => undefined);
      mayAsk = answer !== undefined;
      profiles.set(user, answer?.user);
    }
    return profiles.get(user);
  }
  return async ({ user, username, user_profile, bot_profile, bot_id }) => {
    const profile = user_profile ?? (user && !username ? await profileOf(user) : undefined);
    const name = oneLine(username || profile?.real_name || profile?.name || bot_profile?.name || '', 80);
    if (!user) return name || bot_id;
    return name ? `${name} (@${user})` : `@${user}`;
  };
}
