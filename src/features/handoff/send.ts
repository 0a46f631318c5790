// Leaves a request in each receiver's queue. It runs nothing, and touches no repository.
import path from 'node:path';
import { record } from '../../engine/events.js';
import type { Workplace } from '../../engine/workplace.js';
import { writeRecord } from '../../queue/records.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { digest } from '../../sys/random.js';
import { exists, readText } from '../../sys/read.js';
import { cutToBytes, oneLine } from '../../sys/text.js';
import { slugify } from '../../task/name.js';
import type { RequestOrigin } from './origin.js';
import { addressOf, queueOf, referenceFrom } from './paths.js';
import { withHandoffLease } from './receiver.js';
import { dependantsOf, type HandoffRepo, handoffReposOf, repoNamed } from './repos.js';
import { formatFile, type HandoffRequest, MAX_REQUEST_BYTES, parseRequest, requestTooLarge } from './request.js';

type Terms = 'title' | 'class' | 'on_dependency_rejected' | 'depends_on_items' | 'supersedes' | 'apply' | 'verify';

/** With an empty `to`, it goes to every dependant. */
type OutgoingRequest = RequestOrigin &
  Pick<HandoffRequest, Terms> & { from: HandoffRepo; to: string[]; body?: string; slug?: string };

/** `sent` is false when the same request was there already. */
export type SentRequest = { address: string; chain_id: string; to: string; file: string; sent: boolean };

export async function send(workplace: Workplace, outgoing: OutgoingRequest, by: string): Promise<SentRequest[]> {
  const id = chainIdOf(outgoing);
  const drafts = addresseesOf(workplace, outgoing).map(({ to, supersedes }) => {
    const content = contentOf({ ...outgoing, supersedes }, to, id);
    const file = path.join(queueOf(workplace.layout.root, to), `${id}.md`);
    return { address: addressOf({ to, id }), chain_id: id, to, file, content };
  });
  return withHandoffLease(workplace, 'send', async () => {
    // All are checked first, so that a refusal sends none.
    const fresh = drafts.filter((draft) => !isSentAlready(draft));
    for (const { file, content, address } of fresh) {
      await writeRecord(workplace.queue, file, content);
      record(workplace, { type: 'handoff', by, task: address, title: oneLine(outgoing.title), detail: 'sent' });
    }
    return drafts.map((draft) => {
      const { content: _, ...sent } = draft;
      return { ...sent, sent: fresh.includes(draft) };
    });
  });
}

/** A correction often has the old request's commit and title, so its text goes into its id. */
function chainIdOf({ from, to: _, created: __, ...outgoing }: OutgoingRequest): string {
  const { kind, ref } = outgoing.trigger;
  const version = kind === 'commit' ? ref.slice(0, 7) : ref.replaceAll(/[^\p{L}\p{N}_.+-]+/gu, '-');
  const slug = cutToBytes(slugify(outgoing.slug ?? outgoing.title), 60).replace(/[-_.]$/, '');
  const mark = outgoing.supersedes.length > 0 && !outgoing.slug ? `-${digest(JSON.stringify(outgoing), 4)}` : '';
  return `${slugify(from.name)}-${cutToBytes(version, 40)}-${slug}${mark}`;
}

/** A correction goes only to those who got what it corrects, unless others are named. */
function addresseesOf(
  { office, layout }: Workplace,
  outgoing: OutgoingRequest,
): { to: string; supersedes: string[] }[] {
  const from = outgoing.from.name;
  const repos = handoffReposOf(office);
  // One whose settings are broken may well be a dependant, and must not be passed over in silence.
  const broken = outgoing.to.length === 0 && [...repos.values()].find(({ problem }) => problem);
  if (broken) throw new UsageError(`repos.yaml: ${broken.problem}`);
  const dependants = dependantsOf(repos, from);
  const stranger = outgoing.to.find((name) => !dependants.includes(repoNamed(office, name).name));
  if (stranger || dependants.length === 0) {
    const who = stranger ? `${stranger} does not depend` : 'No repository depends';
    throw new Refusal(`${who} on ${from}. Handoffs follow the "depends_on" in repos.yaml.`);
  }
  const idIn = (to: string, reference: string): string | undefined => {
    const id = reference.startsWith(`${to}/`) ? reference.slice(to.length + 1) : reference;
    return !id.includes('/') && exists(path.join(queueOf(layout.root, to), `${id}.md`)) ? id : undefined;
  };
  const [named, old] = [[...new Set(outgoing.to)], outgoing.supersedes.map(referenceFrom)];
  const receivers = named.length > 0 ? named : dependants;
  const unknown = old.find((reference) => !receivers.some((to) => idIn(to, reference)));
  if (unknown) throw new Refusal(`There is no request ${unknown} to supersede. See: intray handoff ls --all`);
  return receivers
    .map((to) => ({ to, supersedes: old.flatMap((reference) => idIn(to, reference) ?? []) }))
    .filter(({ supersedes }) => named.length > 0 || old.length === 0 || supersedes.length > 0);
}

function contentOf(outgoing: OutgoingRequest, to: string, id: string): string {
  const { trigger, commit, on_dependency_rejected, verify, apply, supersedes, created, title, body = '' } = outgoing;
  const keys = {
    ...{ chain_id: id, from: outgoing.from.name, to, trigger, commit, class: outgoing.class },
    ...{ depends_on_items: outgoing.depends_on_items.map(referenceFrom), on_dependency_rejected },
    supersedes: supersedes.length > 1 ? supersedes : supersedes[0],
    apply: apply.length > 0 ? apply : undefined,
    ...{ verify, created },
  };
  // A title that is too long for one line loses nothing: it leads the body.
  const parts = [`# ${oneLine(title)}`, oneLine(title) !== title.trim() && title, body.replaceAll('\r\n', '\n')];
  const content = formatFile(keys, parts.filter(Boolean).join('\n\n'));
  if (Buffer.byteLength(content) > MAX_REQUEST_BYTES) throw requestTooLarge();
  parseRequest(content, { to, id });
  return content;
}

function isSentAlready({ file, content, address, chain_id }: Omit<SentRequest, 'sent'> & { content: string }): boolean {
  const existing = readText(file);
  if (existing === undefined) return false;
  // `created` and `commit` are left out: a release that has no tag takes them from HEAD, which may have moved since.
  const comparable = (text: string): string =>
    text
      .replaceAll('\r\n', '\n')
      .replace(/^created: .*\n/m, '')
      .replace(/^commit: .*\n(?=class: )/m, '');
  if (comparable(existing) === comparable(content)) return true;
  throw new Refusal(
    `${address} was sent with other content, and a request never changes. ` +
      `To correct it, add --supersedes ${chain_id}; for a separate request, give another title or --slug.`,
  );
}
