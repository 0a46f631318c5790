// A checkout in the hands of one run, or of one check.

import type { Workplace } from '../../engine/workplace.js';
import type { Checkout } from '../../git/checkout.js';
import type { Repo } from '../../office/repos.js';
import type { CommandsSpec } from '../../runners/commands.js';
import type { Sandbox } from '../../sys/sandbox/sandbox.js';
import type { Environment } from '../../sys/secrets/variables.js';
import type { TakenSlot } from './pool.js';

export type TakenCheckout = TakenSlot & {
  workplace: Workplace;
  repo: Repo;
  checkout: Checkout;
  /** The checkout, or the folder in it that the repository's `path` names. */
  cwd: string;
  /** How `install`, `setup` and `verify` are run there. */
  commands: CommandsSpec;
  verifyEnv: Environment;
  /** Their sandbox, before the checkout is added to it. */
  sandbox: Sandbox | undefined;
  signal: AbortSignal;
  log(line: string): void;
};

/** `env` is for `install` and `setup`. An agent's `verify` gets no more than the agent does. */
export type CheckoutUser = Omit<CommandsSpec, 'cwd'> & {
  workplace: Workplace;
  signal: AbortSignal;
  verifyEnv: Environment;
};
