import type { CommandGroups } from '../../cli/program.js';
import type { DutyMaker } from '../../daemon/scheduler.js';
import type { Values } from './command.js';

/** How a part beyond the queue plugs in. Every command loads these files, so they import their code lazily. */
export type Feature = {
  commands: CommandGroups;
  /** Options that it adds to `intray up`: flags, and their help. */
  upOptions?: Record<string, string>;
  /** Its duties in `intray up`, given the options typed there. */
  duties?(values: Values): DutyMaker;
};
