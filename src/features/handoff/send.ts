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
import { addressOf, queueOf, referenceFrom } from './address.js';
import type { Origin } from './origin.js';
import { dependantsOf, type Party, partiesOf, partyNamed } from './repos.js';
import { formatFile, MAX_REQUEST_BYTES, parseRequest, type Request, requestTooLarge } from './request.js';
import { inTurn } from './turns.js';

export type Letter = Origin &
  Pick<
    Request,
    'title' | 'class' | 'on_dependency_rejected' | 'depends_on_items' | 'supersedes' | 'apply' | 'verify'
  > & {
    from: Party;
    /** Every dependant, if empty. */
    to: string[];
    body?: string;
    slug?: string;
  };

/** `sent` is false when the same request was there already. */
export type Sent = { address: string; chain_id: string; to: string; file: string; sent: boolean };

export async function send(workplace: Workplace, letter: Letter, by: string): Promise<Sent[]> {
  const id = chainIdOf(letter);
  const drafts = addresseesOf(workplace, letter).map(({ to, supersedes }) => {
    const content = contentOf({ ...letter, supersedes }, to, id);
    const file = path.join(queueOf(workplace.layout.root, to), `${id}.md`);
    return { address: addressOf({ to, id }), chain_id: id, to, file, content };
  });
  return inTurn(workplace, 'send', async () => {
    // All are checked first, so that a refusal sends none.
    const fresh = drafts.filter((draft) => !isSentAlready(draft));
    for (const { file, content, address } of fresh) {
      await writeRecord(workplace.queue, file, content);
      record(workplace, { type: 'handoff', by, task: address, title: oneLine(letter.title), detail: 'sent' });
    }
    return drafts.map((draft) => {
      const { content: _, ...sent } = draft;
      return { ...sent, sent: fresh.includes(draft) };
    });
  });
}

/** A correction often has the old request's commit and title, so its text goes into its id. */
function chainIdOf({ from, to: _, created: __, ...letter }: Letter): string {
  const { kind, ref } = letter.trigger;
  const version = kind === 'commit' ? ref.slice(0, 7) : ref.replaceAll(/[^\p{L}\p{N}_.+-]+/gu, '-');
  const slug = cutToBytes(slugify(letter.slug ?? letter.title), 60).replace(/[-_.]$/, '');
  const mark = letter.supersedes.length > 0 && !letter.slug ? `-${digest(JSON.stringify(letter), 4)}` : '';
  return `${slugify(from.name)}-${cutToBytes(version, 40)}-${slug}${mark}`;
}

/** A correction goes only to those who got what it corrects, unless others are named. */
function addresseesOf({ office, layout }: Workplace, letter: Letter): { to: string; supersedes: string[] }[] {
  const from = letter.from.name;
  const parties = partiesOf(office);
  // One whose settings are broken may well be a dependant, and must not be passed over in silence.
  const broken = letter.to.length === 0 && [...parties.values()].find(({ problem }) => problem);
  if (broken) throw new UsageError(`repos.yaml: ${broken.problem}`);
  const dependants = dependantsOf(parties, from).map(({ name }) => name);
  const stranger = letter.to.find((name) => !dependants.includes(partyNamed(office, name).name));
  if (stranger || dependants.length === 0) {
    const who = stranger ? `${stranger} does not depend` : 'No repository depends';
    throw new Refusal(`${who} on ${from}. Handoffs follow the "depends_on" in repos.yaml.`);
  }
  const idIn = (to: string, reference: string): string | undefined => {
    const id = reference.startsWith(`${to}/`) ? reference.slice(to.length + 1) : reference;
    return !id.includes('/') && exists(path.join(queueOf(layout.root, to), `${id}.md`)) ? id : undefined;
  };
  const [named, old] = [[...new Set(letter.to)], letter.supersedes.map(referenceFrom)];
  const receivers = named.length > 0 ? named : dependants;
  const unknown = old.find((reference) => !receivers.some((to) => idIn(to, reference)));
  if (unknown) throw new Refusal(`There is no request ${unknown} to supersede. See: intray handoff ls --all`);
  return receivers
    .map((to) => ({ to, supersedes: old.flatMap((reference) => idIn(to, reference) ?? []) }))
    .filter(({ supersedes }) => named.length > 0 || old.length === 0 || supersedes.length > 0);
}

function contentOf(letter: Letter, to: string, id: string): string {
  const { trigger, commit, on_dependency_rejected, verify, apply, supersedes, created, title, body = '' } = letter;
  const keys = {
    ...{ chain_id: id, from: letter.from.name, to, trigger, commit, class: letter.class },
    ...{ depends_on_items: letter.depends_on_items.map(referenceFrom), on_dependency_rejected },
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

function isSentAlready({ file, content, address, chain_id }: Omit<Sent, 'sent'> & { content: string }): boolean {
  const existing = readText(file);
  if (existing === undefined) return false;
  // A release that has no tag takes these from HEAD, which may have moved since.
  const gist = (text: string): string =>
    text
      .replaceAll('\r\n', '\n')
      .replace(/^created: .*\n/m, '')
      .replace(/^commit: .*\n(?=class: )/m, '');
  if (gist(existing) === gist(content)) return true;
  throw new Refusal(
    `${address} was sent with other content, and a request never changes. ` +
      `To correct it, add --supersedes ${chain_id}; for a separate request, give another title or --slug.`,
  );
}
