/** The Slack app that intray needs, as "Create New App, From a manifest" takes it. */
export function manifestFor(name: string): object {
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
