// The core's operations, under their headings in the help. The commonest are loaded at once, since the code that every
// command loads is kept compiled.
import * as add from './add.js';
import * as ls from './ls.js';
import * as show from './show.js';
import * as status from './status.js';

const setUp = () => import('./set-up.js');
const pauses = () => import('./pause.js');
const steer = () => import('./steer.js');
const decide = () => import('./decide.js');
const changes = () => import('./changes.js');
const merge = () => import('./merge.js');
const memory = () => import('./memory.js');
const finish = () => import('./finish.js');

export const settingUp = { init: setUp, roleAdd: setUp, check: () => import('./check.js') };
export const running = { kick: () => import('./kick.js'), pause: pauses, resume: pauses };
export const asking = { add: async () => add, wait: () => import('./wait.js') };
export const looking = {
  status: async () => status,
  ls: async () => ls,
  show: async () => show,
  logs: () => import('./logs.js'),
  usage: () => import('./usage.js'),
  events: () => import('./events.js'),
};
export const steering = {
  cancel: steer,
  retry: steer,
  reassign: steer,
  amend: steer,
  answer: decide,
  approve: decide,
  reject: decide,
  report: () => import('./report.js'),
};
export const landing = { changes, diff: changes, merge, discard: merge };
export const insideARun = { delegate: async () => add, ask: finish, remember: memory, curate: memory };
export const withoutADaemon = { claim: () => import('./claim.js'), done: finish, fail: finish };

export const coreOperations = {
  ...settingUp,
  ...running,
  ...asking,
  ...looking,
  ...steering,
  ...landing,
  ...insideARun,
  ...withoutADaemon,
};
