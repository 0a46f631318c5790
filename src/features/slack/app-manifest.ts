import type { Command } from '../../ops/base/manifest.js';
import { secretsFile } from '../../sys/secrets/variables.js';
import { printJson, say } from '../../sys/terminal.js';

/** The Slack app that intray needs, as "Create New App, From a manifest" takes it. */
function manifestFor(name: string): object {
  return {
    display_information: { name, description: 'Takes requests for an intray office, and reports back' },
    features: {
      bot_user: { display_name: name, always_online: false },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    },
    oauth_config: {
      scopes: {
        bot: [
          'app_mentions:read',
          'chat:write',
          'reactions:write',
          'files:read',
          'files:write',
          'users:read',
          ...['channels', 'groups', 'im'].flatMap((kind) => [`${kind}:history`, `${kind}:read`]),
        ],
      },
    },
    settings: {
      socket_mode_enabled: true,
      interactivity: { is_enabled: true },
      event_subscriptions: { bot_events: ['app_mention', 'message.channels', 'message.groups', 'message.im'] },
    },
  };
}

export const slackManifest: Command = {
  summary: 'Print the manifest of the Slack app, and the steps that connect it',
  examples: ['intray slack manifest', 'intray slack manifest --name office'],
  configure: (manifest) => void manifest.option('--name <text>', 'what the bot is called', 'intray'),
  async run(_session, { name, json }) {
    printJson(manifestFor(String(name)));
    if (json) return 0;
    say(`
1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste the above.
2. Under Basic Information, generate an app-level token with the scope connections:write.
3. Under Install App, install it. Put both tokens in ${secretsFile()}:
     SLACK_APP_TOKEN=xapp-...
     SLACK_BOT_TOKEN=xoxb-...
4. Invite the bot to a channel. In the frontmatter of _shared/COMPANY.md, set:
     slack:
       channel: <the channel's ID>
       allow: [<your member ID>]
5. intray slack check && intray up`);
    return 0;
  },
};
