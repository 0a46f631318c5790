// What a feature puts to a person, such as a handoff. Only the page calls these.
import * as v from 'valibot';
import { type DecisionDetail, type Decisions, decisionsAbout } from '../../../ops/base/feature.js';
import { type Context, operation, people, words } from '../../../ops/base/operation.js';
import { Refusal } from '../../../sys/errors.js';

export const decision = operation({
  name: 'decision',
  summary: 'Show all that bears on a decision',
  input: v.strictObject({ id: words('its address') }),
  allowed: people,
  run: async (context, { id }): Promise<DecisionDetail> => (await ownerOf(context, id)).show(context.workplace, id),
});

export const waive = operation({
  name: 'waive',
  summary: 'Close it although its check failed',
  input: v.strictObject({ id: words('its address'), reason: words('why'), hash: v.optional(words('what was shown')) }),
  allowed: people,
  async run(context, { id, ...waiver }): Promise<{ id: string }> {
    await (await ownerOf(context, id)).waive(context.workplace, id, waiver, context.by);
    return { id };
  },
});

async function ownerOf(context: Context, address: string): Promise<Decisions> {
  const decisions = await decisionsAbout(context, address);
  if (!decisions) throw new Refusal(`Nothing has the address "${address}".`);
  return decisions;
}
