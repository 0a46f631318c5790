// The operations that the page may call. No other can be reached through the board.
import { add } from '../../ops/add.js';
import { amend } from '../../ops/amend.js';
import { answer } from '../../ops/answer.js';
import { approve } from '../../ops/approve.js';
import { cancel } from '../../ops/cancel.js';
import { kick } from '../../ops/kick.js';
import { logs } from '../../ops/logs.js';
import { pause } from '../../ops/pause.js';
import { reject } from '../../ops/reject.js';
import { report } from '../../ops/report.js';
import { resume } from '../../ops/resume.js';
import { retry } from '../../ops/retry.js';
import { show } from '../../ops/show.js';
import { usage } from '../../ops/usage.js';
import { decision, waive } from './operations/decision.js';
import { search } from './operations/search.js';
import { timeline } from './operations/timeline.js';

export const READS = { show, logs, timeline, search, usage, decision };
export const WRITES = { add, amend, answer, approve, reject, waive, cancel, retry, report, kick, pause, resume };

export type Offered = typeof READS & typeof WRITES;
