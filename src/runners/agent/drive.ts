// Runs any agent CLI: starts it, reads its events, resumes its conversation, and says how it ended.

import os from 'node:os';
import path from 'node:path';
import { SECOND, sleep } from '../../sys/clock.js';
import { MachineFault, messageOf } from '../../sys/errors.js';
import { findProgram } from '../../sys/processes/find-program.js';
import type { Exit } from '../../sys/processes/shell.js';
import { describeExit, supervise } from '../../sys/processes/supervise.js';
import { digest, randomToken } from '../../sys/random.js';
import { exists } from '../../sys/read.js';
import { readable, withMounts } from '../../sys/sandbox/sandbox.js';
import { Secrets } from '../../sys/secrets/mask.js';
import { printable } from '../../sys/text.js';
import { remove, writeVolatile } from '../../sys/write.js';
import { lastLinesOf } from '../commands.js';
import type { Payer } from '../logins/login.js';
import { type RunEnd, type Runner, type RunSpec, withNote } from '../runner.js';
import { startConfined } from '../sandbox/start.js';
import {
  type AgentCli,
  type CliEnd,
  type CliStart,
  notInstalled,
  outputOf,
  outputOutside,
  type StartEnd,
  tooOld,
} from './cli.js';
import { lineReader, parseLine } from './lines.js';
import { isBadInput } from './refusals.js';
import { Watch } from './watch.js';

const POLL_MS = 250;
const MAX_STARTS = 5;
const STDERR_TAIL_LENGTH = 4000;
const MAX_DENIALS_SHOWN = 20;

export function agentRunner(cli: AgentCli): Runner {
  return {
    async run(spec, signal) {
      const program = findProgram(spec.program ?? cli.program, spec.env.PATH);
      // Like a refused login, this is no fault of the task, and would fail every other one too.
      if (!program) return { end: 'limited', limit: 'login', cause: notInstalled(cli, spec.program) };
      const payer = await payerOf(cli, { ...spec, program }, signal);
      const [env, secrets] = [{ ...spec.env, ...payer.env }, spec.secrets ?? new Secrets()];
      const instructionsFile = spec.instructions && path.join(os.tmpdir(), `intray-${randomToken()}.md`);
      try {
        if (instructionsFile) writeInstructions(instructionsFile, spec.instructions ?? '');
        const sandbox = withMounts(spec.sandbox, readable(instructionsFile));
        return await resumeOrStart(cli, { ...spec, env, secrets, program, instructionsFile, sandbox }, payer, signal);
      } finally {
        if (instructionsFile && exists(instructionsFile)) remove(instructionsFile);
      }
    },
  };
}

/** The CLI and its tools need TMPDIR too, so there is no point in going on without it. */
function writeInstructions(file: string, text: string): void {
  try {
    writeVolatile(file, text, 0o600);
  } catch (error) {
    throw new MachineFault(`Nothing can be written in TMPDIR, ${path.dirname(file)} (${messageOf(error)}).`);
  }
}

/** Whose money a run would spend. */
export async function payerOf(
  cli: AgentCli,
  spec: Omit<RunSpec, 'prompt' | 'emit'> & { program: string },
  signal: AbortSignal,
): Promise<Payer> {
  const { server, program } = spec;
  if (server) return { name: server.keyVariable ? `the key in ${server.keyVariable}` : 'whoever runs its base_url' };
  return cli.payer(
    spec.env,
    spec,
    async (args, env) => (await outputOutside(env, [program, ...args], signal)) !== undefined,
  );
}

async function resumeOrStart(cli: AgentCli, fresh: CliStart, payer: Payer, signal: AbortSignal): Promise<RunEnd> {
  const { sandbox } = fresh;
  const start = (spec: CliStart): Promise<StartEnd> => startOnce(cli, spec, signal);
  let spec = resumed(cli, fresh) ?? fresh;
  for (let starts = 1; starts <= MAX_STARTS; starts++) {
    if (fresh.resume && !spec.session)
      fresh.emit({ type: 'note', text: '! The conversation is gone. Starting afresh.' });
    const ending = await (sandbox ? startConfined(cli, { ...spec, sandbox }, payer, start, signal) : start(spec));
    if (ending.end === 'forgotten') spec = fresh;
    else if (ending.end === 'collided') await sleep(Math.random() * starts * SECOND, signal);
    else return ending;
  }
  return { end: 'failed', cause: `${cli.title} could not start in ${MAX_STARTS} tries. The log has its errors.` };
}

/** The start that continues the task's conversation, if this CLI can do so here. */
function resumed(cli: AgentCli, fresh: CliStart): CliStart | undefined {
  if (!fresh.resume) return undefined;
  const { conversation, prompt } = fresh.resume;
  const [, session, directoryKey] = /^(\w[\w-]*)@(.+)$/.exec(conversation) ?? [];
  if (directoryKey === directoryKeyOf(cli, fresh)) return { ...fresh, session, prompt };
  if (!cli.resumesElsewhere || !directoryKey?.startsWith(`${cli.program}-`)) return undefined;
  // The earlier turns are full of absolute paths, which may lead to another task's files by now.
  const moved = `Your working directory is now ${fresh.cwd}. The one in your earlier turns is no longer yours: use no path in it.`;
  return { ...fresh, session, prompt: `${moved}\n\n${prompt}` };
}

/** A conversation's id ends in this, to say which CLI holds it and where it last ran. */
function directoryKeyOf(cli: AgentCli, spec: RunSpec): string {
  return `${cli.program}-${digest(spec.cwd, 6)}`;
}

async function startOnce(cli: AgentCli, spec: CliStart, signal: AbortSignal): Promise<StartEnd> {
  const watch = new Watch(spec, cli.title, (session) =>
    spec.emit({ type: 'conversation', id: `${session}@${directoryKeyOf(cli, spec)}` }),
  );
  try {
    const ending = await follow(cli, spec, watch, signal);
    // A conversation that has outgrown the model, or that the provider no longer accepts, would fail every retry.
    if (spec.session && !watch.session && ending.end === 'failed' && ending.badInput) return { end: 'forgotten' };
    if (ending.end === 'limited') return { ...ending, cause: limitCause(cli, ending) };
    if (ending.end === 'outdated') return { end: 'limited', limit: 'login', cause: ending.cause };
    if (ending.end === 'forgotten' || ending.end === 'collided') return ending;
    const falseStart = ending.end === 'failed' && !watch.session && { falseStart: true };
    return withNote({ ...ending, ...falseStart, report: ending.report ?? watch.lastWords }, denials(watch));
  } finally {
    watch.close();
  }
}

async function follow(cli: AgentCli, spec: CliStart, watch: Watch, signal: AbortSignal): Promise<CliEnd> {
  const call = await cli.prepare(spec, watch);
  watch.awaitsModel = call.awaitsModel;
  const { program, secrets } = spec;
  let [stderrTail, hasEvents] = ['', false];
  const print = (line: string): void => spec.emit({ type: 'output', text: `${line}\n` });
  const stdout = lineReader((line) => {
    const event = parseLine(line);
    hasEvents ||= event !== undefined;
    // Masked once it is parsed, so that neither JSON's escapes nor a later cut can hide a secret.
    if (event) call.onEvent(secrets.maskStrings(event) as never);
    else print(secrets.mask(line));
  });
  const stderr = lineReader((printed) => {
    const line = secrets.mask(printed);
    stderrTail = `${stderrTail}\n${printable(line.slice(0, STDERR_TAIL_LENGTH))}`.slice(-STDERR_TAIL_LENGTH);
    if (!call.onStderr?.(line)) print(line);
  });
  const poller = setInterval(() => {
    try {
      call.poll?.();
    } catch (fault) {
      watch.interrupt({ end: 'failed', cause: `${cli.title} could not be followed: ${fault}` });
    }
  }, POLL_MS);
  const exit = await supervise(
    {
      ...spec,
      argv: [program, ...call.args],
      env: { ...spec.env, ...call.env },
      input: call.input,
      onStdout: stdout.write,
      onStderr: stderr.write,
    },
    AbortSignal.any([signal, watch.signal]),
  ).finally(() => clearInterval(poller));
  stdout.end();
  stderr.end();
  call.onExit?.();

  if (signal.aborted) return { end: 'stopped', ...(watch.lacksModel && { outage: true }) };
  const ending = call.ending(stderrTail);
  if (ending?.end === 'succeeded' && (watch.wentSilent || !watch.interruption)) {
    const why = whyNoAnswer(ending.report, watch.wentSilent, exit);
    return why ? { end: 'failed', cause: `${cli.title} ${why}.`, noAnswer: true } : ending;
  }
  if (watch.interruption) return watch.interruption;
  if (ending) return ending;
  // An old CLI refuses an option that it does not know, before its first event.
  const outdated = !hasEvents && tooOld(cli, await outputOf(spec, [program, '--version'], signal));
  if (outdated) return { end: 'outdated', cause: outdated };
  const lastLines = lastLinesOf(stderrTail);
  const cause = `${cli.title} ${describeExit(exit)} before it had finished${lastLines ? `: ${lastLines}` : '.'}`;
  return { end: 'failed', cause, badInput: isBadInput(lastLines) };
}

/** Undefined if the reply is an answer. Words such as "I will check later" are one only if the CLI then ends by itself. */
function whyNoAnswer(reply: string, wentSilent: boolean, exit: Exit): string | undefined {
  if (wentSilent) return 'replied, but went on waiting for something until it was stopped';
  if (exit.code !== 0) return `replied, but then ${describeExit(exit)}`;
  return reply.trim() ? undefined : 'ended without an answer: its last reply was empty';
}

function limitCause(cli: AgentCli, { limit, cause }: Extract<RunEnd, { end: 'limited' }>): string {
  if (limit === 'usage') return `${cli.title} is at a usage limit: ${cause}`;
  return `${cli.title} cannot log in (${cause}). Run "${cli.login}", or correct its API key.`;
}

function denials({ denied }: Watch): string | undefined {
  if (denied.size === 0) return undefined;
  const calls = [...denied].slice(0, MAX_DENIALS_SHOWN).map((call) => `- \`${call.replaceAll('`', "'")}\``);
  if (denied.size > calls.length) calls.push(`- and ${denied.size - calls.length} more, in the log`);
  return `Denied tools:\n\n${calls.join('\n')}`;
}
