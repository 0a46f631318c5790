// Handoffs: requests from the agent of one repository to that of another.

import type { Manifest } from '../../ops/base/manifest.js';
import { exists } from '../../sys/read.js';
import { laneOf } from './address.js';
import { dependantsNote } from './dependants.js';

const modules = {
  send: () => import('./operations/send.js'),
  ls: () => import('./operations/ls.js'),
  show: () => import('./operations/show.js'),
  drain: () => import('./operations/drain.js'),
  approve: () => import('./operations/approve.js'),
  reject: () => import('./operations/reject.js'),
  done: () => import('./operations/done.js'),
  waive: () => import('./operations/waive.js'),
  brief: () => import('./operations/brief.js'),
  graph: () => import('./operations/graph.js'),
};

export const handoff = {
  operations: {
    handoffSend: modules.send,
    handoffLs: modules.ls,
    handoffShow: modules.show,
    handoffDrain: modules.drain,
    handoffApprove: modules.approve,
    handoffReject: modules.reject,
    handoffDone: modules.done,
    handoffWaive: modules.waive,
    handoffBrief: modules.brief,
    handoffGraph: modules.graph,
  },
  commands: {
    'Handoffs and batches': Object.fromEntries(
      Object.entries(modules).map(([name, load]) => [`handoff ${name}`, load]),
    ),
  },
  settings: { repo: ['depends_on', 'role', 'plan_dir', 'apply', 'results', 'tracks_upstream', 'drained_by'] },
  async problems(workplace) {
    if (!workplace.office.reposFile.read().value?.size && !exists(laneOf(workplace.layout.root))) return [];
    const [{ attentionOf }, { readLiveLane }] = await Promise.all([import('./attention.js'), import('./live.js')]);
    return attentionOf(workplace, readLiveLane(workplace));
  },
  decisions: async () => (await import('./front-doors.js')).decisions,
  promptNotes: dependantsNote,
  duties: async (daemon, { up }) => (up ? (await import('./duties.js')).handoffDuties(daemon) : []),
} satisfies Manifest;
