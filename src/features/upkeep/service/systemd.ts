import path from 'node:path';
import { shellQuote } from '../../../sys/text.js';
import { configHome, type Job, type Manager } from './plan.js';

export const systemd: Manager = {
  fileName: ({ name }) => `${name}.service`,
  render,
  home: () => path.join(configHome(), 'systemd', 'user'),
  steps(files, system) {
    const control = system ? 'sudo systemctl' : 'systemctl --user';
    const isElsewhere = files.some((file) => path.dirname(file) !== systemd.home());
    const names = files.map((file) => path.basename(file)).join(' ');
    const paths = files.map(shellQuote).join(' ');
    return [
      ...(system ? [`sudo cp ${paths} /etc/systemd/system/`] : isElsewhere ? [`${control} link ${paths}`] : []),
      `${control} daemon-reload`,
      `${control} enable --now ${names}`,
      // Without lingering, a user's services end with their last login and do not start at boot.
      ...(system ? [] : ['loginctl enable-linger']),
    ];
  },
};

function render({ description, root, argv, env, envFile, mayExit, user }: Job): string {
  const [program = '', ...args] = argv;
  // Variables are expanded in arguments, and nowhere else.
  const command = [program, ...args.map((arg) => arg.split('$').join('$$'))];
  const lines = [
    '[Unit]',
    `Description=${literal(description)}`,
    ...(user
      ? ['Wants=network-online.target', 'After=network-online.target', `RequiresMountsFor=${quoted(root)}`]
      : []),
    '# Keep trying, however long the cause lasts.',
    'StartLimitIntervalSec=0',
    '',
    '[Service]',
    ...(user ? [`User=${literal(user)}`] : []),
    `ExecStart=${command.map(quoted).join(' ')}`,
    ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    `EnvironmentFile=-${literal(envFile)}`,
    `Restart=${mayExit ? 'on-failure' : 'always'}`,
    'RestartSec=10',
    '# Only the daemon gets SIGTERM. It stops its runs and requeues them, which costs them no attempt.',
    'KillMode=mixed',
    'TimeoutStopSec=60',
    '# A run that is killed for its memory must not take the office with it.',
    'OOMPolicy=continue',
    '',
    '[Install]',
    `WantedBy=${user ? 'multi-user' : 'default'}.target`,
  ];
  return `${lines.join('\n')}\n`;
}

function literal(text: string): string {
  return text.replaceAll('%', '%%');
}

function quoted(text: string): string {
  return /^[\w/.:=-]+$/.test(text) ? text : `"${literal(text).replaceAll(/["\\]/g, '\\$&')}"`;
}
