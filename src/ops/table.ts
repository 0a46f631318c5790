import { batchOperations } from '../features/batch/operations/table.js';
import { boardOperations } from '../features/board/operations/table.js';
import { handoffOperations } from '../features/handoff/operations/table.js';
import { upkeepOperations } from '../features/upkeep/table.js';
import { add } from './add.js';
import { amend } from './amend.js';
import { answer } from './answer.js';
import { approve } from './approve.js';
import { ask } from './ask.js';
import { cancel } from './cancel.js';
import { check } from './check.js';
import { claim } from './claim.js';
import { curate } from './curate.js';
import { delegate } from './delegate.js';
import { done } from './done.js';
import { events } from './events.js';
import { fail } from './fail.js';
import { init } from './init.js';
import { kick } from './kick.js';
import { logs } from './logs.js';
import { ls } from './ls.js';
import { pause } from './pause.js';
import { reassign } from './reassign.js';
import { reject } from './reject.js';
import { remember } from './remember.js';
import { report } from './report.js';
import { resume } from './resume.js';
import { retry } from './retry.js';
import { roleAdd } from './role-add.js';
import { show } from './show.js';
import { status } from './status.js';
import { usage } from './usage.js';
import { wait } from './wait.js';

/** Every operation. The CLI imports each by itself, so that a command loads only its own code. */
export const operations = {
  add,
  amend,
  answer,
  approve,
  ask,
  cancel,
  check,
  claim,
  curate,
  delegate,
  done,
  events,
  fail,
  init,
  kick,
  logs,
  ls,
  pause,
  reassign,
  reject,
  remember,
  report,
  resume,
  retry,
  roleAdd,
  show,
  status,
  usage,
  wait,
  ...upkeepOperations,
  ...handoffOperations,
  ...batchOperations,
  ...boardOperations,
};
