import * as add from '../ops/add.js';
import type { CommandGroups } from '../ops/base/command.js';
import * as delegate from '../ops/delegate.js';
import * as ls from '../ops/ls.js';
import * as show from '../ops/show.js';
import * as status from '../ops/status.js';

/** The commonest commands are in the main chunk, which is quickest to start. The rest load when they run. */
export const commands: CommandGroups = {
  'Setting up': {
    init: () => import('../ops/init.js'),
    'role add': () => import('../ops/role-add.js'),
    check: () => import('../ops/check.js'),
    mcp: () => import('./mcp-command.js'),
  },
  Running: {
    up: () => import('./up-command.js'),
    kick: () => import('../ops/kick.js'),
    pause: () => import('../ops/pause.js'),
    resume: () => import('../ops/resume.js'),
  },
  Asking: {
    add: async () => add,
    wait: () => import('../ops/wait.js'),
  },
  Looking: {
    status: async () => status,
    ls: async () => ls,
    show: async () => show,
    logs: () => import('../ops/logs.js'),
    usage: () => import('../ops/usage.js'),
    events: () => import('../ops/events.js'),
  },
  Steering: {
    cancel: () => import('../ops/cancel.js'),
    retry: () => import('../ops/retry.js'),
    reassign: () => import('../ops/reassign.js'),
    amend: () => import('../ops/amend.js'),
    answer: () => import('../ops/answer.js'),
    approve: () => import('../ops/approve.js'),
    reject: () => import('../ops/reject.js'),
    report: () => import('../ops/report.js'),
  },
  'Inside a run': {
    delegate: async () => delegate,
    ask: () => import('../ops/ask.js'),
    remember: () => import('../ops/remember.js'),
    curate: () => import('../ops/curate.js'),
  },
  'Without a daemon': {
    claim: () => import('../ops/claim.js'),
    done: () => import('../ops/done.js'),
    fail: () => import('../ops/fail.js'),
  },
};
