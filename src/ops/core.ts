import type { CommandGroups } from '../cli/program.js';
import * as add from './add.js';
import * as delegate from './delegate.js';
import * as ls from './ls.js';
import * as show from './show.js';
import * as status from './status.js';

/** The commonest commands are in the main bundle, which starts from compiled code. The rest load when they run. */
export const commands: CommandGroups = {
  'Setting up': {
    init: () => import('./init.js'),
    'role add': () => import('./role-add.js'),
    check: () => import('./check.js'),
    mcp: () => import('../mcp/command.js'),
  },
  Running: {
    up: () => import('../main/up-command.js'),
    kick: () => import('./kick.js'),
    pause: () => import('./pause.js'),
    resume: () => import('./resume.js'),
  },
  Asking: {
    add: async () => add,
    wait: () => import('./wait.js'),
  },
  Looking: {
    status: async () => status,
    ls: async () => ls,
    show: async () => show,
    logs: () => import('./logs.js'),
    usage: () => import('./usage.js'),
    events: () => import('./events.js'),
  },
  Steering: {
    cancel: () => import('./cancel.js'),
    retry: () => import('./retry.js'),
    reassign: () => import('./reassign.js'),
    amend: () => import('./amend.js'),
    answer: () => import('./answer.js'),
    approve: () => import('./approve.js'),
    reject: () => import('./reject.js'),
    report: () => import('./report.js'),
  },
  'Inside a run': {
    delegate: async () => delegate,
    ask: () => import('./ask.js'),
    remember: () => import('./remember.js'),
    curate: () => import('./curate.js'),
  },
  'Without a daemon': {
    claim: () => import('./claim.js'),
    done: () => import('./done.js'),
    fail: () => import('./fail.js'),
  },
};
