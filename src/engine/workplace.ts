import { Office } from '../office/office.js';
import type { Layout } from '../queue/layout.js';
import { Ledger } from '../queue/ledger.js';
import { Queue } from '../queue/queue.js';
import type { State } from '../task/task.js';

/** A line of the event log. */
export type OfficeEvent = {
  /** ISO time in UTC. */
  at: string;
  type: string;
  by: string;
  task?: string;
  role?: string;
  title?: string;
  /** Where the task lay afterwards. */
  state?: State;
  detail?: string;
};

/** An office as one process works in it: its settings and its queue. */
export class Workplace {
  readonly office: Office;
  readonly queue: Queue;
  readonly layout: Layout;
  readonly ledger: Ledger;
  /** Told of each event that this process records. */
  readonly listeners = new Set<(event: OfficeEvent) => void>();
  /** What each waiting file was waiting for when it was last read. The tick corrects it. */
  readonly dependenciesByFile = new Map<string, string[]>();

  constructor(root: string) {
    this.office = new Office(root);
    this.queue = new Queue(root, () => this.office.company.timezone);
    this.ledger = new Ledger(this.queue);
    this.layout = this.queue.layout;
  }

  close(): void {
    this.queue.close();
  }
}
