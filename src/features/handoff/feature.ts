// Handoffs: requests from the agent of one repository to that of another.
import type { Manifest } from '../../ops/base/manifest.js';
import { exists } from '../../sys/read.js';
import { handoffFolderOf } from './paths.js';
import { dependantsNote, REPO_KEYS } from './repos.js';

const send = () => import('./operations/send.js');
const look = () => import('./operations/look.js');
const receive = () => import('./operations/receive.js');
const brief = () => import('./operations/brief.js');

export const handoff = {
  operations: {
    handoffSend: send,
    handoffLs: look,
    handoffShow: look,
    handoffDrain: receive,
    handoffApprove: receive,
    handoffReject: receive,
    handoffDone: receive,
    handoffWaive: receive,
    handoffBrief: brief,
    handoffGraph: look,
  },
  commands: {
    'Handoffs and batches': {
      'handoff send': async () => ({ command: (await send()).sendCommand }),
      'handoff ls': async () => ({ command: (await look()).lsCommand }),
      'handoff show': async () => ({ command: (await look()).showCommand }),
      'handoff drain': async () => ({ command: (await receive()).drainCommand }),
      'handoff approve': async () => ({ command: (await receive()).approveCommand }),
      'handoff reject': async () => ({ command: (await receive()).rejectCommand }),
      'handoff done': async () => ({ command: (await receive()).doneCommand }),
      'handoff waive': async () => ({ command: (await receive()).waiveCommand }),
      'handoff brief': async () => ({ command: (await brief()).briefCommand }),
      'handoff graph': async () => ({ command: (await look()).graphCommand }),
    },
  },
  settings: { repo: REPO_KEYS },
  async problems(workplace) {
    if (!workplace.office.reposFile.read().value?.size && !exists(handoffFolderOf(workplace.layout.root))) return [];
    const [{ problemsOf }, { readGraph }] = await Promise.all([import('./problems.js'), import('./graph.js')]);
    return problemsOf(workplace, readGraph(workplace));
  },
  decisions: async () => (await import('./as-decision.js')).decisions,
  promptNotes: dependantsNote,
  duties: async (daemon, { up }) => (up ? (await import('./duties.js')).handoffDuties(daemon) : []),
} satisfies Manifest;
