// Handoffs: requests from the agent of one repository to that of another.
import type { Manifest } from '../../ops/base/manifest.js';
import { exists } from '../../sys/read.js';
import { handoffFolderOf } from './paths.js';
import { dependantsNote, REPO_KEYS } from './repos.js';

const send = () => import('./operations/send.js');
const look = () => import('./operations/look.js');
const receive = () => import('./operations/receive.js');
const brief = () => import('./operations/brief.js');

const operations = {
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
};

export const handoff = {
  operations,
  commands: { 'Handoffs and batches': operations },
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
