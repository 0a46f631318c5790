import { handoffApprove } from './approve.js';
import { handoffBrief } from './brief.js';
import { handoffDone } from './done.js';
import { handoffDrain } from './drain.js';
import { handoffGraph } from './graph.js';
import { handoffLs } from './ls.js';
import { handoffReject } from './reject.js';
import { handoffSend } from './send.js';
import { handoffShow } from './show.js';
import { handoffWaive } from './waive.js';

export const handoffOperations = {
  handoffSend,
  handoffLs,
  handoffShow,
  handoffDrain,
  handoffApprove,
  handoffReject,
  handoffDone,
  handoffWaive,
  handoffBrief,
  handoffGraph,
};
