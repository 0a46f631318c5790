// Slack: the whole office from a phone.

import type { Manifest } from '../../ops/base/manifest.js';
import { slackProblems } from './needs.js';

export const slack = {
  commands: {
    'Setting up': {
      'slack manifest': () => import('./commands/manifest.js'),
      'slack check': () => import('./commands/check.js'),
    },
  },
  settings: { company: ['slack'] },
  problems: async (workplace) => slackProblems(workplace),
  examine: async (workplace) => (await import('./examination.js')).examineSlack(workplace),
  async duties(daemon, { up, features }) {
    if (!up || !daemon.leads) return [];
    const lifetime = { drains: up.drain === true, endsWhenIdle: up.exit_when_idle !== undefined };
    return (await import('./duties.js')).slackDuties(daemon, features, lifetime);
  },
} satisfies Manifest;
