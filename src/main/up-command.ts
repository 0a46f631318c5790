import { Option } from 'commander';
import type { DestinationStream } from 'pino';
import type { Daemon } from '../daemon/daemon.js';
import { nextNeeded, untilDrained, untilIdle } from '../daemon/drain.js';
import { loggerTo, openLog } from '../daemon/log.js';
import { Installation, untilUpgraded } from '../daemon/upgrade.js';
import type { OfficeEvent } from '../engine/events.js';
import type { Office } from '../office/office.js';
import type { Command } from '../ops/base/manifest.js';
import { eventRow } from '../ops/base/views.js';
import { answerKick } from '../org/kick.js';
import { OfficeGone } from '../queue/layout.js';
import { Refusal } from '../sys/errors.js';
import { Page, write } from '../sys/terminal.js';
import { plural } from '../sys/text.js';
import { formatTime } from '../sys/zone.js';
import { duration, validate } from '../task/format/values.js';
import { features } from './manifests.js';
import { prepareRestart } from './restart.js';
import { createDaemon, passKicksOn } from './up.js';

export const up: Command = {
  summary: 'Run the daemons: every role, or those named. Ctrl-C lets runs finish; a second one stops and requeues them',
  examples: [
    'intray up',
    'intray up engineer reviewer',
    'intray up --drain',
    'intray up --exit-when-idle 15m && sudo poweroff',
  ],
  configure(up) {
    up.argument('[roles...]', 'the roles to run')
      .option('--drain', 'exit once nothing runs, can run or is due a retry')
      .option('--exit-when-idle <time>', 'exit after this long with nothing to do, and print when it is next needed')
      .addOption(new Option('--kicked').hideHelp());
    for (const [flags, help] of features.flatMap(({ upOptions = {} }) => Object.entries(upOptions)))
      up.option(flags, help);
  },

  async run({ workplace, actor }, values) {
    if (actor.kind === 'run') throw new Refusal('A run may not start a daemon. To wake a role, use "kick".');
    const installation = new Installation();
    const restart = prepareRestart(installation.entry);
    const idleFor = values.exit_when_idle === undefined ? undefined : validate(duration, values.exit_when_idle);
    const roles = (values.roles as string[]).map((name) => workplace.office.role(name));
    const screen = values.json ? jsonScreen() : terminalScreen(workplace.office);
    const log = openLog(workplace.layout, screen);
    const drains = values.drain || (roles.length > 0 && roles.every(({ resident }) => !resident));
    const options = { roles: values.roles as string[], log, installation, values: { ...values, drain: drains } };
    const daemon = await createDaemon(workplace, options);
    const kicked = values.kicked ? roles[0]?.name : undefined;
    if (kicked && !(await workplace.queue.retryIfDeskLost(() => answerKick(workplace, kicked)))) return 0;
    const signals = stopOnSignals(daemon);
    const passedOn = kicked ? passKicksOn(daemon) : undefined;
    workplace.listeners.add(screen.show);
    await daemon.start();
    if (kicked) daemon.kicked(kicked);
    announce(daemon);
    await Promise.race([
      daemon.ended,
      untilUpgraded(daemon, installation),
      ...(drains ? [untilDrained(daemon)] : []),
      ...(idleFor ? [untilIdle(daemon, idleFor)] : []),
    ]);
    const isUpgraded = !daemon.isStopping && daemon.mustRestart;
    if (idleFor && !daemon.isStopping && !isUpgraded) printNextNeeded(daemon, values.json === true);
    await daemon.stop(false);
    await passedOn?.();
    if (signals.received) return 0;
    if (daemon.hasLostOffice) throw new OfficeGone(workplace.layout);
    if (!isUpgraded) return 0;
    workplace.close();
    log.info('Restarting on the new code.');
    return restart();
  },
};

function printNextNeeded(daemon: Daemon, asJson: boolean): void {
  const next = nextNeeded(daemon);
  const time = next === undefined ? null : formatTime(next, daemon.workplace.office.company.timezone);
  const sentence = time ? `Idle. Next needed at ${time}` : 'Idle. Nothing is scheduled.';
  write(1, `${asJson ? JSON.stringify({ next_needed: time }) : sentence}\n`);
}

function announce(daemon: Daemon): void {
  const { office } = daemon.workplace;
  const served = office.roleNames().filter((name) => daemon.served(name));
  if (served.length > 0) daemon.log.info(`Up in ${office.root}, serving ${served.join(', ')}.`);
  else daemon.log.warn('No role has a runner, so nothing will run. Set "runner:" in a roles/<role>/AGENTS.md.');
}

/** npm and some terminals pass one Ctrl-C on twice. */
const SAME_KEYPRESS_MS = 50;

function stopOnSignals(daemon: Daemon): { received: boolean } {
  const signals = { received: false };
  let interruptedAt: number | undefined;
  const stop = (now: boolean): void => {
    signals.received = true;
    const runs = plural(daemon.slots.running, 'run');
    const letting = `Letting ${runs} finish. Press Ctrl-C again to stop and requeue.`;
    if (daemon.slots.running > 0) daemon.log.info(now ? `Stopping and requeuing ${runs}.` : letting);
    void daemon.stop(now);
  };
  process.on('SIGTERM', () => stop(true)).on('SIGHUP', () => stop(true));
  process.on('SIGINT', () => {
    const now = performance.now();
    interruptedAt ??= now;
    stop(now - interruptedAt > SAME_KEYPRESS_MS);
  });
  return signals;
}

// What `up` prints: the office's events and the daemon's own log, for a person or as JSON lines.

/** The daemon's log writes to it. */
type Screen = DestinationStream & { show(event: OfficeEvent): void };

const PINO_WARN = 40;

function jsonScreen(): Screen {
  const stdout = { write: (line: string) => print(1, () => line) };
  const events = loggerTo(stdout);
  return { ...stdout, show: (event) => events.info(event, event.type) };
}

function terminalScreen(office: Office): Screen {
  const zone = (): string | undefined => office.companyFile.read().value?.timezone;
  const screen = {
    // Asks pino to set the next two before each write.
    [Symbol.for('pino.metadata')]: true,
    lastMsg: '',
    lastLevel: 0,
    write: () => print(2, () => new Page().line(screen.lastMsg, screen.lastLevel < PINO_WARN ? undefined : 'yellow')),
    show: (event: OfficeEvent) => print(2, () => new Page().table([eventRow(event, zone())])),
  };
  return screen;
}

function print(fd: 1 | 2, make: () => Page | string): void {
  try {
    write(fd, make().toString());
  } catch {
    // A terminal, pipe or socket that has gone must not take the daemon with it.
  }
}
