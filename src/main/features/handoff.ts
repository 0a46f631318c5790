import type { Feature } from './feature.js';

export const handoff: Feature = {
  commands: {
    'Other lanes': {
      'handoff send': () => import('../../cli/commands/handoff-send.js'),
      'handoff ls': () => import('../../cli/commands/handoff-ls.js'),
      'handoff show': () => import('../../cli/commands/handoff-show.js'),
      'handoff drain': () => import('../../cli/commands/handoff-drain.js'),
      'handoff approve': () => import('../../cli/commands/handoff-approve.js'),
      'handoff reject': () => import('../../cli/commands/handoff-reject.js'),
      'handoff done': () => import('../../cli/commands/handoff-done.js'),
      'handoff waive': () => import('../../cli/commands/handoff-waive.js'),
      'handoff brief': () => import('../../cli/commands/handoff-brief.js'),
      'handoff graph': () => import('../../cli/commands/handoff-graph.js'),
    },
  },
  duties: () => async (daemon) => (await import('../../daemon/duties/handoff.js')).handoffDuties(daemon),
};
