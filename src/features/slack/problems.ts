// What can be wrong with the link to Slack, in words.

import path from 'node:path';
import type { Layout } from '../../queue/layout.js';
import { secretsFile } from '../../sys/secrets/file.js';
import type { Words } from '../../task/problem.js';

export type Trouble = Required<Words>;

/** What the daemon that last talked to Slack had to say. */
export type Health = { desk: string; problems: Trouble[] };

export const healthFileOf = (layout: Layout): string => path.join(layout.run, 'slack.json');

export const NOBODY_ALLOWED: Trouble = {
  text: 'Slack has no allow list, so nobody may give work from there.',
  remedy:
    'in Slack, open your profile, ⋮, "Copy member ID"; add "allow: [that ID]" under "slack:" in _shared/COMPANY.md',
};

const BAD_TOKEN = /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;

const BY_RULE =
  /^(restricted_action\w*|(ekm_)?access_denied|no_permission|messages_tab_disabled|posting_to_\w+_denied|slack_connect_\w+)$/;

export const isAboutToken = (code: string): boolean => BAD_TOKEN.test(code);

export function isAboutChannel(code: string | undefined): boolean {
  return /^(channel_not_found|not_in_channel|is_archived|thread_not_found|cannot_reply_to_message)$/.test(code ?? '');
}

/** `code` is Slack's own name for the error. */
export function refusedBySlack(method: string, code: string, channel?: string): Trouble {
  const isForApp = method === 'apps.connections.open';
  if (BAD_TOKEN.test(code) || (isForApp && code === 'missing_scope')) {
    const [name, place] = isForApp
      ? ['SLACK_APP_TOKEN', 'Basic Information, App-Level Tokens (scope connections:write)']
      : ['SLACK_BOT_TOKEN', 'OAuth & Permissions'];
    return {
      text: `Slack refuses ${name} (${code}).`,
      remedy: `copy it from the app’s ${place} into ${secretsFile()} or the environment`,
    };
  }
  if (isAboutChannel(code)) {
    return {
      text: `Slack’s channel ${channel} is closed to the bot (${code}).`,
      remedy: 'invite the bot there with /invite, or correct slack.channel in _shared/COMPANY.md',
    };
  }
  if (BY_RULE.test(code)) {
    return {
      text: `A rule of the Slack workspace forbids ${method}${channel ? ` in ${channel}` : ''} (${code}).`,
      remedy:
        'have an admin allow it and then write to the bot, or change slack.channel in _shared/COMPANY.md; "intray report" has what was not posted',
    };
  }
  return {
    text: `Slack refuses ${method} (${code}).`,
    remedy: 'compare the app’s settings with "intray slack manifest", reinstall the app, then write to the bot',
  };
}

export function unreachable(cause: string): Trouble {
  return {
    text: `Slack cannot be reached (${cause}).`,
    remedy: 'check the network and HTTPS_PROXY; intray keeps trying, and reports wait in done/',
  };
}
