// The `slack` section of COMPANY.md, and the tokens.

import * as v from 'valibot';
import type { Office } from '../../office/office.js';
import { refuseMisspeltKeys } from '../../office/settings-file.js';
import { messageOf } from '../../sys/errors.js';
import { readSecrets, secretsFile } from '../../sys/secrets/variables.js';
import { names, type Schema, section, typed, validate } from '../../task/format/values.js';
import { type SlackProblem, slackProblem } from './problems.js';

export type SlackSettings = { channel: string; allow: string[] };
export type Credentials = { botToken: string; appToken: string; apiUrl: string };
type Checked<T> = { value: T; problem?: undefined } | { value?: undefined; problem: SlackProblem };

/** Also takes a pasted link. Capitals or a digit tell an id from a name such as "general". */
function slackId(rule: string, initials: string): Schema<string> {
  const pattern = new RegExp(`(?:^|/)[<“”]?[@#]?([${initials}][A-Z0-9]{2,})[>/“”]?$`, 'i');
  return typed(rule, (text) => {
    const id = pattern.exec(text.normalize('NFKC').trim())?.[1];
    return id && (/\d/.test(id) || id === id.toUpperCase()) ? id.toUpperCase() : undefined;
  });
}

const channel = slackId('a channel ID such as C0123456789, from the foot of the channel’s details', 'CDG');
const member = slackId('a member ID such as U0123456789, from "Copy member ID" in the person’s profile', 'UW');
const members: Schema<string[]> = v.pipe(names as Schema<unknown[]>, v.array(member));
const schema = v.object({ slack: section({ channel, allow: v.nullish(members, []) }) });

/** Undefined for an office that does not use Slack. */
export function slackSettingsOf(office: Office): Checked<SlackSettings> | undefined {
  const data = office.companyFile.read().value?.data ?? {};
  try {
    refuseMisspeltKeys(data, ['slack']);
    return data.slack === undefined ? undefined : { value: validate(schema, { slack: data.slack }).slack };
  } catch (error) {
    const remedy = 'correct it in _shared/COMPANY.md; Slack is off until then';
    return { problem: slackProblem('slack.settings', messageOf(error), remedy) };
  }
}

export function readCredentials(): Checked<Credentials> {
  const usualRemedy = `set it in ${secretsFile()} or in the environment; see: intray slack manifest`;
  const faulty = (text: string, remedy: string = usualRemedy): Checked<Credentials> => ({
    problem: slackProblem('slack.credentials', text, remedy),
  });
  try {
    const secrets = readSecrets('SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN', 'SLACK_API_URL');
    const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_URL = 'https://slack.com/api/' } = secrets;
    if (!botToken) return faulty('SLACK_BOT_TOKEN (xoxb-…) is not set, so Slack is off.');
    if (!appToken) return faulty('SLACK_APP_TOKEN (xapp-…) is not set, so Slack is off.');
    if (botToken.startsWith('xapp-')) return faulty('SLACK_BOT_TOKEN holds the app token. It must start with xoxb-.');
    if (appToken.startsWith('xoxb-')) return faulty('SLACK_APP_TOKEN holds the bot token. It must start with xapp-.');
    // Such a token cannot go in a header, and the error that says so would quote it.
    if (/[^!-~]/.test(botToken)) return faulty('SLACK_BOT_TOKEN has a space or a stray character in it.');
    if (/[^!-~]/.test(appToken)) return faulty('SLACK_APP_TOKEN has a space or a stray character in it.');
    if (!/^https?:/.test(SLACK_API_URL) || !URL.canParse(SLACK_API_URL)) return faulty('SLACK_API_URL is not a URL.');
    return { value: { botToken, appToken, apiUrl: SLACK_API_URL.replace(/\/?$/, '/') } };
  } catch (error) {
    return faulty(`Slack’s tokens cannot be read: ${messageOf(error)}`, 'check its permissions');
  }
}
