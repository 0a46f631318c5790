import type { Context } from '../../../ops/base/operation.js';
import { ownTask } from '../../../run/actor.js';
import { UsageError } from '../../../sys/errors.js';
import { partyAt } from '../origin.js';
import { type Party, partiesOf, partyNamed } from '../repos.js';

/** The repository that was named; else the one that the caller is in, or that its task is about. */
export async function callersRepo(
  { workplace, actor }: Context,
  named: string | undefined,
  field: string,
): Promise<Party> {
  const { office } = workplace;
  const name =
    named ??
    (await partyAt(partiesOf(office), process.cwd()))?.name ??
    (actor.kind === 'run' ? ownTask(workplace, actor).entry.task.header.repo : undefined);
  if (name !== undefined) return partyNamed(office, name);
  const listed = [...office.repos.keys()].join(', ') || 'none yet';
  throw new UsageError(`${field} is needed: this folder is in none of the repositories in repos.yaml (${listed}).`);
}
