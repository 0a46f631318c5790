// Files that come with a message are saved in the office, and the task gives their paths.
import path from 'node:path';
import { attachmentsOf } from '../../../queue/attachments.js';
import { MINUTE, sleep } from '../../../sys/clock.js';
import { messageOf } from '../../../sys/errors.js';
import { fetchWhole, TooLarge } from '../../../sys/http.js';
import { exists } from '../../../sys/read.js';
import { oneLine } from '../../../sys/text.js';
import { writeDurably } from '../../../sys/write.js';
import { slugify } from '../../../task/name.js';
import { ignoreRefusal, type SlackApi } from '../api.js';
import type { Slack } from '../context.js';
import { backoff } from '../loop.js';
import type { Incoming } from './incoming.js';
import type { SlackFile } from './message.js';

const MAX_BYTES = 100 * 1024 * 1024;
const TOO_LARGE = 'it is over the limit of 100 MiB';
const TRIES = 4;
const ASK_FIRST = 'check_file_info';

export function folderFor({ workplace }: Slack, { channel, ts }: Incoming): string {
  return path.join(attachmentsOf(workplace.layout), `${channel}-${ts}`);
}

/** Files, canvases and lists in Slack that a text links to. */
export function linkedFilesIn(text: string): SlackFile[] {
  const ids = text.match(/(?<=https:\/\/(?:[\w-]+\.)*slack\.com\/(?:files|docs|lists)\/\w+\/)F[A-Z0-9]+/g) ?? [];
  return ids.map((id) => ({ id, file_access: ASK_FIRST }));
}

/** Gives the paths, and a sentence for each file that cannot be had. */
export async function saveFiles(
  slack: Slack,
  incoming: Incoming,
  files: SlackFile[],
): Promise<{ saved: string[]; failures: string[] }> {
  const [saved, failures]: [string[], string[]] = [[], []];
  const distinct = files.filter(({ id }, index) => files.findIndex((other) => other.id === id) === index);
  for (const [index, listed] of distinct.entries()) {
    const file = listed.file_access === ASK_FIRST ? await withDetails(slack.api, listed) : listed;
    const { name, ext } = path.parse(file.name ?? file.id);
    const safeName = `${index + 1}-${slugify(name)}${/^\.\w{1,10}$/.test(ext) ? ext : ''}`;
    const target = path.join(folderFor(slack, incoming), safeName);
    const result = exists(target) ? undefined : await download(slack.api, file);
    if (result instanceof Uint8Array) await writeDurably(target, result);
    if (typeof result !== 'string') saved.push(target);
    else failures.push(incoming.words.notDownloaded(oneLine(file.name ?? file.id), result));
  }
  return { saved, failures };
}

async function withDetails(api: SlackApi, file: SlackFile): Promise<SlackFile> {
  return (await api.call<{ file: SlackFile }>('files.info', { file: file.id }).catch(ignoreRefusal))?.file ?? file;
}

/** The bytes, or why not. */
async function download(api: SlackApi, file: SlackFile): Promise<Uint8Array | string> {
  const { apiUrl, botToken } = api.credentials;
  const url = file.url_private_download ?? file.url_private ?? '';
  if (!url && file.file_access) return 'the bot may not see it';
  if (!isSlacks(url, apiUrl)) return `it is not kept in Slack${url && `, but at ${oneLine(url, 500)}`}`;
  if ((file.size ?? 0) > MAX_BYTES) return TOO_LARGE;
  for (let tries = 1; ; tries++) {
    try {
      const limits = { timeout: 5 * MINUTE, maxBytes: MAX_BYTES, signal: api.signal };
      const response = await fetchWhole(url, { headers: { authorization: `Bearer ${botToken}` } }, limits);
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      const bytes = new Uint8Array(await response.arrayBuffer());
      // Slack answers a token that may not read files with its sign-in page, and the status 200.
      const isSignIn = response.headers.get('content-type')?.startsWith('text/html') && bytes.length !== file.size;
      return isSignIn ? 'the app lacks the scope files:read' : bytes;
    } catch (error) {
      api.signal.throwIfAborted();
      if (error instanceof TooLarge) return TOO_LARGE;
      if (tries === TRIES) return api.withoutTokens(messageOf(error));
      await sleep(backoff(tries), api.signal);
    }
  }
}

/** The token goes only to the API's own host, or to a sub-domain of it such as files.slack.com. */
export function isSlacks(url: string, apiUrl: string): boolean {
  if (!URL.canParse(url)) return false;
  const [file, api] = [new URL(url), new URL(apiUrl)];
  return file.origin === api.origin || (file.protocol === 'https:' && file.host.endsWith(`.${api.host}`));
}
