// Turns a service's plan into a systemd unit or a launchd plist.
import os from 'node:os';
import path from 'node:path';
import { shellQuote } from '../../../sys/text.js';
import type { ServicePlan } from './plan.js';

type ServiceManager = {
  fileName(plan: ServicePlan): string;
  render(plan: ServicePlan): string;
  /** Where the user's own services go. */
  home(): string;
  /** Shell commands that set the files going. */
  steps(files: string[], system: boolean): string[];
};

const configHome = (): string => process.env.XDG_CONFIG_HOME || path.join(os.homedir(), '.config');

export const systemd: ServiceManager = {
  fileName: ({ name }) => `${name}.service`,
  render: renderUnit,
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

function renderUnit({ description, root, argv, env, envFile, mayExit, user }: ServicePlan): string {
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

export const launchd: ServiceManager = {
  fileName: ({ name }) => `${name}.plist`,
  render: renderPlist,
  home: () => path.join(os.homedir(), 'Library', 'LaunchAgents'),
  steps: (files, system) =>
    files.flatMap((file) => {
      const folder = system ? '/Library/LaunchDaemons' : launchd.home();
      const [sudo, domain] = system ? ['sudo ', 'system'] : ['', 'gui/$(id -u)'];
      const target = shellQuote(path.join(folder, path.basename(file)));
      const copy = path.dirname(file) === folder ? [] : [`${sudo}cp ${shellQuote(file)} ${target}`];
      return [...copy, `${sudo}launchctl bootstrap ${domain} ${target}`];
    }),
};

/** launchd reads no file of variables, so a shell reads it and then becomes the daemon. */
const WITH_ENV_FILE = 'set -a; if [ -f "$1" ]; then . "$1"; fi; shift; exec "$@"';

function renderPlist({ name, argv, env, envFile, mayExit, user }: ServicePlan): string {
  const job = {
    Label: name,
    ...(user && { UserName: user }),
    ProgramArguments: ['/bin/sh', '-c', WITH_ENV_FILE, 'sh', envFile, ...argv],
    EnvironmentVariables: env,
    RunAtLoad: true,
    KeepAlive: mayExit ? { SuccessfulExit: false } : true,
    ExitTimeOut: 60,
    // A job of the default type has its processor time and I/O throttled.
    ProcessType: 'Interactive',
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    '<plist version="1.0">',
    ...linesOf(job),
    '</plist>\n',
  ].join('\n');
}

function linesOf(value: unknown): string[] {
  if (typeof value === 'boolean') return [`<${value}/>`];
  if (typeof value === 'number') return [`<integer>${value}</integer>`];
  if (typeof value === 'string')
    return [`<string>${value.replaceAll(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`];
  const [tag, inner] = Array.isArray(value)
    ? ['array', value.flatMap(linesOf)]
    : ['dict', Object.entries(value as object).flatMap(([key, item]) => [`<key>${key}</key>`, ...linesOf(item)])];
  return [`<${tag}>`, ...inner.map((line) => `  ${line}`), `</${tag}>`];
}
