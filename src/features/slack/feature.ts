import type { Feature } from '../../ops/base/feature.js';

export const slack: Feature = {
  commands: {
    'Setting up': {
      'slack manifest': () => import('./commands/manifest.js'),
      'slack check': () => import('./commands/check.js'),
    },
  },
  duties:
    ({ drain, exit_when_idle }) =>
    async (daemon) => {
      if (!daemon.leads) return [];
      const { slackDuties } = await import('./duties.js');
      return slackDuties(daemon, { drains: drain === true, endsWhenIdle: exit_when_idle !== undefined });
    },
};
