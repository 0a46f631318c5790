// An office whose runs begin and end when a test says so. Each run has a desk of its own, as if in its own daemon.

import fs from 'node:fs';
import path from 'node:path';
import { runTask } from '../../src/daemon/run-task.js';
import { apply } from '../../src/engine/apply.js';
import { findTask } from '../../src/engine/find.js';
import { clearOrphanedRunRequests, recover } from '../../src/engine/recover.js';
import { steer } from '../../src/engine/steer.js';
import { deliverLeftoverMail, reviewWaiting } from '../../src/engine/wake.js';
import { Workplace } from '../../src/engine/workplace.js';
import { openOffice } from '../../src/main/library.js';
import { intakeOf } from '../../src/org/triage.js';
import { DeskLost } from '../../src/queue/desk.js';
import { DeskMonitor } from '../../src/queue/desks.js';
import { saveRunRequest } from '../../src/queue/run-requests.js';
import { take, targetOf } from '../../src/queue/take.js';
import type { Result } from '../../src/task/transitions/finish.js';
import { TestOffice } from '../support/office.js';
import { tasksIn } from './inspect.js';

export const ATTEMPTS = 2;

export class Stage {
  private readonly office = new TestOffice({ worker: { script: 'true', attempts: ATTEMPTS, backoff: '1h' } });
  readonly root = this.office.root;
  readonly client = openOffice(this.root);
  private readonly bystander = new Workplace(this.root);
  private readonly runs = new Map();

  find(title: string) {
    return tasksIn(this.root).find(({ keys }) => keys.title === title);
  }

  /** As `mv FILE inbox/` does, whatever the file is called by now. */
  move(title: string, state: string) {
    const { path: from, file } = this.find(title);
    fs.renameSync(from, path.join(this.office.dir(state), file));
  }

  async start(title: string) {
    const workplace = new Workplace(this.root);
    const entry = await findTask(workplace, title);
    const intake = intakeOf(workplace, entry.task);
    if (intake) await apply(workplace, entry, intake, 'intray');
    const held = take(workplace.queue, await workplace.queue.desk(), targetOf(await findTask(workplace, title)), 'run');
    await new Promise<void>((begun, failed) => {
      const run = { workplace, held, finish: undefined, ended: undefined };
      const perform = () =>
        new Promise<Result>((finish) => {
          run.finish = finish;
          this.runs.set(title, run);
          begun();
        });
      const assignment = {
        workplace,
        held,
        role: workplace.office.role('worker'),
        perform,
        writtenInode: undefined,
        onWorked() {},
      };
      run.ended = runTask(assignment, new AbortController().signal).finally(() => held.release());
      run.ended.then(() => failed(new Error('It was put down without a run.')), failed);
    });
  }

  async end(title: string, result: Result, question?: string) {
    const { workplace, held, finish, ended } = this.runs.get(title);
    this.runs.delete(title);
    if (question) await saveRunRequest(workplace.queue, held.claim.take, 'question', question);
    finish(result);
    await ended.finally(() => workplace.close());
  }

  /** The run's daemon is taken for dead, and only afterwards comes up with its result. */
  async supplant(title: string, result: Result) {
    const identity = path.join(this.runs.get(title).held.desk.directory, 'identity');
    fs.writeFileSync(identity, fs.readFileSync(identity, 'utf8').replace(/\S+\n/, 'other\n'));
    await this.tick();
    await this.end(title, result).catch((error) => {
      if (!(error instanceof DeskLost)) throw error;
    });
  }

  /** The command would wait for the run to stop, which here is for a later move to decide. */
  async cancel(title: string) {
    await steer(this.bystander, await findTask(this.bystander, title), { type: 'cancel', reason: 'No.' }, 'test');
  }

  async tick() {
    await recover(this.bystander, new DeskMonitor(this.bystander.layout));
    await deliverLeftoverMail(this.bystander);
    await reviewWaiting(this.bystander);
    clearOrphanedRunRequests(this.bystander);
  }

  async close() {
    for (const title of [...this.runs.keys()]) await this.end(title, { end: 'stopped' });
    this.client.close();
    this.bystander.close();
    fs.rmSync(this.root, { recursive: true });
  }
}
