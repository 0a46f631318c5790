import os from 'node:os';
import path from 'node:path';
import { SECOND, sleep } from '../../sys/clock.js';
import { MachineFault, messageOf } from '../../sys/errors.js';
import { describeExit, supervise } from '../../sys/processes/supervise.js';
import { digest, randomToken } from '../../sys/random.js';
import { exists } from '../../sys/read.js';
import { Secrets } from '../../sys/secrets/mask.js';
import { oneLine, printable } from '../../sys/text.js';
import { remove, writeVolatile } from '../../sys/write.js';
import type { Payer } from '../logins/login.js';
import { type RunEnd, type Runner, type RunSpec, withNote } from '../runner.js';
import { type AgentCli, type CliEnd, type CliStart, type Outdated, parseLine } from './cli.js';
import { lineReader } from './lines.js';
import { findProgram, notInstalled, outputOf, tooOld } from './program.js';
import { Watch } from './watch.js';

type Exit = Awaited<ReturnType<typeof supervise>>;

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
      const env = { ...spec.env, ...(await payerOf(cli, { ...spec, program }, signal)).env };
      const instructionsFile = spec.instructions && path.join(os.tmpdir(), `intray-${randomToken()}.md`);
      try {
        if (instructionsFile) writeInstructions(instructionsFile, spec.instructions ?? '');
        return await converse(cli, { ...spec, env, program, instructionsFile }, signal);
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
    async (args, env) => (await outputOf({ ...spec, env }, [program, ...args], signal)) !== undefined,
  );
}

async function converse(cli: AgentCli, fresh: CliStart, signal: AbortSignal): Promise<RunEnd> {
  const [session, place] = fresh.resume?.conversation.split('@') ?? [];
  const resumable = fresh.resume && place === placeOf(cli, fresh) && /^\w[\w-]*$/.test(session ?? '');
  let turn = resumable ? { ...fresh, session, prompt: fresh.resume?.prompt ?? '' } : fresh;
  for (let starts = 1; starts <= MAX_STARTS; starts++) {
    if (fresh.resume && !turn.session)
      fresh.emit({ type: 'log', text: '! The conversation is gone. Starting afresh.\n' });
    const verdict = await start(cli, turn, signal);
    if (verdict.end === 'forgotten') turn = fresh;
    else if (verdict.end === 'collided') await sleep(Math.random() * starts * SECOND, signal);
    else return verdict;
  }
  return { end: 'failed', cause: `${cli.title} could not start in ${MAX_STARTS} tries. The log has its errors.` };
}

/** Resumed from another directory, opencode hangs and Codex works in the old one. So an id says where it belongs. */
function placeOf(cli: AgentCli, spec: RunSpec): string {
  return `${cli.program}-${digest(spec.cwd, 6)}`;
}

async function start(cli: AgentCli, turn: CliStart, signal: AbortSignal): Promise<Exclude<CliEnd, Outdated>> {
  const watch = new Watch(turn, cli.title, (session) =>
    turn.emit({ type: 'conversation', id: `${session}@${placeOf(cli, turn)}` }),
  );
  try {
    const verdict = await follow(cli, turn, watch, signal);
    if (turn.session && !watch.session && isUnusable(verdict)) return { end: 'forgotten' };
    if (verdict.end === 'limited') return { ...verdict, cause: limitCause(cli, verdict) };
    if (verdict.end === 'outdated') return { end: 'limited', limit: 'login', cause: verdict.cause };
    if (verdict.end === 'forgotten' || verdict.end === 'collided') return verdict;
    const falseStart = verdict.end === 'failed' && !watch.session && { falseStart: true };
    return withNote({ ...verdict, ...falseStart, report: verdict.report ?? watch.lastWords }, denials(watch));
  } finally {
    watch.close();
  }
}

async function follow(cli: AgentCli, turn: CliStart, watch: Watch, signal: AbortSignal): Promise<CliEnd> {
  const call = await cli.prepare(turn, watch);
  watch.awaitsModel = call.awaitsModel;
  const program = turn.program ?? cli.program;
  const { secrets = new Secrets() } = turn;
  let [stderrTail, hasEvents] = ['', false];
  const stdout = lineReader((line) => {
    const event = parseLine(line);
    hasEvents ||= event !== undefined;
    // Masked once it is parsed, so that neither JSON's escapes nor a later cut can hide a secret.
    if (event) call.onEvent(secrets.maskStrings(event) as never);
    else watch.log(secrets.mask(line));
  });
  const stderr = lineReader((printed) => {
    const line = secrets.mask(printed);
    stderrTail = `${stderrTail}\n${printable(line.slice(0, STDERR_TAIL_LENGTH))}`.slice(-STDERR_TAIL_LENGTH);
    if (!call.onStderr?.(line)) watch.log(line);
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
      ...turn,
      argv: [program, ...call.args],
      env: { ...turn.env, ...call.env },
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
  const verdict = call.verdict(stderrTail);
  if (verdict?.end === 'succeeded' && (watch.wentSilent || !watch.interruption)) {
    const lack = lackOf(verdict.report, watch.wentSilent, exit);
    return lack ? { end: 'failed', cause: `${cli.title} ${lack}.`, noAnswer: true } : verdict;
  }
  if (watch.interruption) return watch.interruption;
  if (verdict) return verdict;
  // An old CLI refuses an option that it does not know, before its first event.
  const outdated = !hasEvents && tooOld(cli, await outputOf(turn, [program, '--version'], signal));
  if (outdated) return { end: 'outdated', cause: outdated };
  const lastLines = oneLine(stderrTail.trim().split('\n').slice(-3).join(' / '), 400);
  const cause = `${cli.title} ${describeExit(exit)} before it had finished${lastLines ? `: ${lastLines}` : '.'}`;
  return { end: 'failed', cause };
}

/** Words such as "I will check later" are an answer only if the CLI then ends by itself. */
function lackOf(reply: string, wentSilent: boolean, exit: Exit): string | undefined {
  if (wentSilent) return 'replied, but went on waiting for something until it was stopped';
  if (exit.code !== 0) return `replied, but then ${describeExit(exit)}`;
  return reply.trim() ? undefined : 'ended without an answer: its last reply was empty';
}

/** A conversation that has outgrown the model, or that the provider no longer accepts, would fail every retry. */
function isUnusable(verdict: CliEnd): boolean {
  return (
    verdict.end === 'failed' && /HTTP 4(00|13)|invalid_request|too long|context.(length|window)/i.test(verdict.cause)
  );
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
