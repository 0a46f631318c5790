// What repos.yaml says about handoffs.
import * as v from 'valibot';
import type { Office } from '../../office/office.js';
import type { Repo } from '../../office/repos.js';
import { refuseMisspeltKeys } from '../../office/settings-file.js';
import { HOUR, MINUTE } from '../../sys/clock.js';
import { BadFile, messageOf, UsageError } from '../../sys/errors.js';
import { stat } from '../../sys/read.js';
import { didYouMean } from '../../sys/suggest.js';
import { flag, names, plain, roleName, texts, typed, validate, word } from '../../task/format/values.js';

const inside = (text: string): string | undefined => (/^[/~]|(^|\/)\.\.(\/|$)|^$/.test(text) ? undefined : text);
const innerPath = typed('a path inside the repository', inside);

const settings = v.object({
  depends_on: v.optional(names, []),
  role: v.optional(typed('the name of a role', roleName)),
  plan_dir: v.optional(innerPath),
  apply: v.optional(texts, []),
  results: v.optional(
    v.pipe(
      texts,
      v.check((paths) => paths.every(inside), 'Each must be a path inside the repository.'),
    ),
    [],
  ),
  tracks_upstream: v.optional(flag, 'false'),
  drained_by: v.optional(word),
});

/** With a `problem`, its settings are the defaults and nothing is done for it. */
export type Party = Pick<Repo, 'name' | 'path' | 'verify' | 'setup'> &
  v.InferOutput<typeof settings> & { problem?: string };
export type Parties = Map<string, Party>;

/** Empty while repos.yaml cannot be read. */
export function partiesOf(office: Office): Parties {
  const repos = office.reposFile.read().value ?? new Map<string, Repo>();
  return new Map([...repos].map(([name, repo]) => [name, readParty(office, repo, [...repos.keys()])]));
}

function readParty(office: Office, { name, path, verify, setup, data }: Repo, all: string[]): Party {
  try {
    refuseMisspeltKeys(data, Object.keys(settings.entries));
    const read = validate(settings, Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null)));
    const unknown = read.depends_on.find((other) => !all.includes(other));
    if (unknown) throw new BadFile(`depends_on names "${unknown}", which is not listed. ${didYouMean(unknown, all)}`);
    if (read.role && !office.hasRole(read.role)) throw new BadFile(office.noSuchRole(read.role));
    if (read.depends_on.length > 0 && /^\.|[/\s]/.test(name)) {
      throw new BadFile('To receive handoffs, its name must have no slash, space or leading dot.');
    }
    return { name, path, verify, setup, ...read };
  } catch (error) {
    if (!(error instanceof BadFile)) throw error;
    return { name, path, verify, setup, ...validate(settings, {}), problem: `${name}: ${messageOf(error)}` };
  }
}

/** Refuses a repository that is unknown or badly set up. */
export function partyNamed(office: Office, name: string): Party {
  const party = partiesOf(office).get(name);
  const problem = office.repoProblem(name) ?? (party?.problem && `repos.yaml: ${party.problem}`);
  if (problem || !party) throw new UsageError(problem);
  return party;
}

export function applyFor(party: Party, request: { apply: string[] }): string[] {
  return request.apply.length > 0 ? request.apply : party.apply;
}

export function dependantsOf(parties: Parties, name: string): Party[] {
  return [...parties.values()].filter(({ depends_on }) => depends_on.includes(name));
}

/** Receipts have one writer, so that clones merge. Gives the reason when this clone is not it. */
export function whyNotDrainedHere({ name, path, drained_by }: Party): string | undefined {
  const here = plain(process.env.INTRAY_CLONE || process.getBuiltinModule('node:os').hostname());
  if (drained_by && drained_by !== here && drained_by !== here.split('.')[0]) {
    return `${name} is drained by the clone "${drained_by}", and this one is "${here}"`;
  }
  return stat(path)?.isDirectory() ? undefined : `${name} has no checkout here, at ${path}`;
}

/** The limits of the repository's role, or a role's defaults. */
export function limitsOf(office: Office, party: Party | undefined): { timeout: number; stall_after: number } {
  return (party?.role && office.findRole(party.role)) || { timeout: HOUR, stall_after: 30 * MINUTE };
}
