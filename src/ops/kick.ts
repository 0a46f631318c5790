import * as v from 'valibot';
import { isAgent } from '../office/role.js';
import { type Kicked, kick as kickRole } from '../org/kick.js';
import { say } from '../sys/terminal.js';
import { operation, words } from './base/operation.js';

export const kick = operation({
  name: 'kick',
  summary: "Wake a role's daemon now, or start one that does the waiting work and exits",
  input: v.strictObject({ role: words('the role to wake') }),
  // A daemon that an agent started would have only that agent's environment.
  allowed: (_actor, role) => !role || !isAgent(role),
  async run({ workplace }, input): Promise<{ role: string; result: Kicked }> {
    const role = workplace.office.role(input.role);
    return { role: role.name, result: await kickRole(workplace, role) };
  },
  cli: {
    args: ['role'],
    examples: ['intray kick engineer', 'kick engineer', '_shared/kick.sh engineer   # the same, without starting Node'],
    print: ({ role, result }) => say(sentences[result](role)),
  },
});

const sentences: Record<Kicked, (role: string) => string> = {
  woken: (role) => `Woke the daemon of ${role}.`,
  started: (role) => `Started a daemon for ${role}. It exits when the work is done.`,
  nudged: (role) => `Ran the on_kick of ${role}.`,
  nobody: (role) =>
    `${role} has no runner and no on_kick, so there is no one to wake. Its tasks wait for: intray claim ${role}`,
};
