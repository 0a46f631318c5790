import type { Feature } from '../../ops/base/feature.js';

export const handoff: Feature = {
  commands: {
    'Other lanes': {
      'handoff send': () => import('./operations/send.js'),
      'handoff ls': () => import('./operations/ls.js'),
      'handoff show': () => import('./operations/show.js'),
      'handoff drain': () => import('./operations/drain.js'),
      'handoff approve': () => import('./operations/approve.js'),
      'handoff reject': () => import('./operations/reject.js'),
      'handoff done': () => import('./operations/done.js'),
      'handoff waive': () => import('./operations/waive.js'),
      'handoff brief': () => import('./operations/brief.js'),
      'handoff graph': () => import('./operations/graph.js'),
    },
  },
  duties: () => async (daemon) => (await import('./duties.js')).handoffDuties(daemon),
};
