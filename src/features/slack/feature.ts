// Slack: the whole office from a phone.

import type { Manifest } from '../../ops/base/manifest.js';
import { slackProblems } from './health.js';

export const slack = {
  commands: {
    'Setting up': { slackManifest: () => import('./app-manifest.js'), slackCheck: () => import('./check.js') },
  },
  settings: { company: ['slack'] },
  problems: async (workplace) => slackProblems(workplace),
  examine: async (workplace) => (await import('./check.js')).examineSlack(workplace),
  async duties(daemon, { up, features }) {
    if (!up || !daemon.leads) return [];
    const [drains, endsWhenIdle] = [up.drain === true, up.exit_when_idle !== undefined];
    return (await import('./duties.js')).slackDuties(daemon, features, { drains, endsWhenIdle });
  },
} satisfies Manifest;
