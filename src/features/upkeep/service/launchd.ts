import os from 'node:os';
import path from 'node:path';
import { shellQuote } from '../../../sys/text.js';
import type { Job, Manager } from './plan.js';

export const launchd: Manager = {
  fileName: ({ name }) => `${name}.plist`,
  render,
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

function render({ name, argv, env, envFile, mayExit, user }: Job): string {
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
