// What can be wrong between the office and Slack.
import { secretsFile } from '../../sys/secrets/variables.js';
import { type Problem, plainProblem, type Words } from '../../task/problem.js';

export type SlackProblem = Problem<Words>;

export function slackProblem(code: string, text: string, remedy: string | undefined): SlackProblem {
  return plainProblem(code, {}, { text, remedy }, { key: `slack.${text}` });
}

export const NOBODY_ALLOWED: SlackProblem = slackProblem(
  'slack.nobody-allowed',
  'Slack has no allow list, so nobody may give work from there.',
  'in Slack, open your profile, ⋮, "Copy member ID"; add "allow: [that ID]" under "slack:" in _shared/COMPANY.md',
);

const BAD_TOKEN = /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;

const BY_RULE =
  /^(restricted_action\w*|(ekm_)?access_denied|no_permission|messages_tab_disabled|posting_to_\w+_denied|slack_connect_\w+)$/;

export const isAboutToken = (code: string): boolean => BAD_TOKEN.test(code);

export function isAboutChannel(code: string | undefined): boolean {
  return /^(channel_not_found|not_in_channel|is_archived|thread_not_found|cannot_reply_to_message)$/.test(code ?? '');
}

/** `code` is Slack's own name for the error. */
export function refusedBySlack(method: string, code: string, channel?: string): SlackProblem {
  const isForApp = method === 'apps.connections.open';
  if (BAD_TOKEN.test(code) || (isForApp && code === 'missing_scope')) {
    const [name, place] = isForApp
      ? ['SLACK_APP_TOKEN', 'Basic Information, App-Level Tokens (scope connections:write)']
      : ['SLACK_BOT_TOKEN', 'OAuth & Permissions'];
    const remedy = `copy it from the app’s ${place} into ${secretsFile()} or the environment`;
    return slackProblem(isForApp ? 'slack.app-token' : 'slack.bot-token', `Slack refuses ${name} (${code}).`, remedy);
  }
  if (isAboutChannel(code)) {
    const remedy = 'invite the bot there with /invite, or correct slack.channel in _shared/COMPANY.md';
    return slackProblem('slack.channel', `Slack’s channel ${channel} is closed to the bot (${code}).`, remedy);
  }
  if (BY_RULE.test(code)) {
    return slackProblem(
      `slack.forbidden.${method}`,
      `A rule of the Slack workspace forbids ${method}${channel ? ` in ${channel}` : ''} (${code}).`,
      'have an admin allow it and then write to the bot, or change slack.channel in _shared/COMPANY.md; "intray report" has what was not posted',
    );
  }
  const remedy = 'compare the app’s settings with "intray slack manifest", reinstall the app, then write to the bot';
  return slackProblem(`slack.refused.${method}`, `Slack refuses ${method} (${code}).`, remedy);
}

export function unreachable(cause: string): SlackProblem {
  const remedy = 'check the network and HTTPS_PROXY; intray keeps trying, and reports wait in done/';
  return slackProblem('slack.unreachable', `Slack cannot be reached (${cause}).`, remedy);
}
