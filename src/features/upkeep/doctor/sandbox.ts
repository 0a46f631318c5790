// Whether the roles that should have a sandbox can, and which agents have none.

import type { Workplace } from '../../../engine/workplace.js';
import type { Role } from '../../../office/role.js';
import { isAgent } from '../../../office/role.js';
import { whyNoSandbox } from '../../../sys/sandbox/probe.js';
import type { Problem } from '../../../task/problem.js';
import { fault, fine, warning } from '../../../task/problem.js';

export async function sandbox({ office }: Workplace): Promise<Problem[]> {
  const namesOf = (roles: Role[]): string => roles.map(({ name }) => name).join(', ');
  const confined = office.roles().filter((role) => office.isConfined(role));
  const unconfined = office.roles().filter((role) => isAgent(role) && !office.isConfined(role));
  const obstacle = confined.length > 0 ? await whyNoSandbox(office.root) : undefined;
  const found: Problem[] = [];
  if (obstacle) {
    // A role on demand, such as the starter office's accounting, may never be given work.
    const finding = confined.some(({ resident }) => resident) ? fault : warning;
    found.push(finding('sandbox', `${obstacle.text} Tasks for ${namesOf(confined)} will wait.`, obstacle.remedy));
  } else if (confined.length > 0) found.push(fine('sandbox', `bubblewrap confines ${namesOf(confined)}`));
  if (unconfined.length > 0) {
    const remedy =
      process.platform === 'linux' ? 'take out "sandbox: off"' : 'give the office a VM or a user of its own';
    found.push(warning('sandbox', `With no sandbox, ${namesOf(unconfined)} can do all that your user can`, remedy));
  }
  return found;
}
