// Runs an operation once to list its filesystem calls and the git processes that it starts, then once more for each call and fault.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { type Ended, type Started, temporaryDirectory, until } from '../../support/office.js';

export const FAULTS = ['kill before', 'kill after', 'ENOSPC', 'EIO', 'false death'] as const;
export type Fault = (typeof FAULTS)[number];
export type Call = { point: string; name: string; paths: string[]; writes: boolean; pid: number };
export type Case = { point: string; fault: Fault };

export type Trial = {
  /** Only calls under this folder count. */
  root: string;
  start(env: Record<string, string>): Started;
  /** Declares the stopped process dead, and lets another take over its work. */
  supplant?(): Promise<void>;
  /** Recovers as a user would, and throws unless all is well. */
  verify(ended: Ended): Promise<void>;
};

export type Scenario = {
  name: string;
  /** The intray command that meets the fault. */
  command: string;
  /** Which reads are worth failing, besides listings. */
  reads?: RegExp;
  falseDeaths?: boolean;
  /** Includes the files that every daemon writes as it starts. One scenario is enough for those. */
  startUp?: boolean;
  /** For an operation that makes too many calls to try each with every fault. */
  cases?(calls: Call[]): Case[];
  /** Does the set-up once, and gives a maker of fresh trials. */
  prepare(): Promise<() => Trial | Promise<Trial>>;
};

/** A case spends much of its time waiting. */
const AT_ONCE = Math.min(4 * os.availableParallelism(), 12);

export async function explore(scenario: Scenario, choose: (cases: Case[]) => Case[] = (cases) => cases) {
  const newTrial = await scenario.prepare();
  // A preflight links to every neighbour of its repository, so the trials lie out of its sight.
  vi.stubEnv('TMPDIR', temporaryDirectory());
  onTestFinished(() => void vi.unstubAllEnvs());
  const calls = await attempt(scenario, await newTrial());
  const waiting = choose(scenario.cases?.(calls) ?? casesFor(scenario, calls));
  const tally = { calls, struck: [] as Case[], unreached: [] as Case[], failures: [] as string[] };
  const work = async () => {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      try {
        const hits = await attempt(scenario, await newTrial(), next);
        tally[hits.length > 0 ? 'struck' : 'unreached'].push(next);
      } catch (error) {
        tally.failures.push(`${next.fault} at ${next.point}\n${error.message}`);
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return tally;
}

const START_UP = /\/\.run\/(reserve|probe|launcher|pruned|kicks|logs\/daemon|desks$)|\/\.state\/settings/;

function casesFor({ reads, falseDeaths, startUp }: Scenario, calls: Call[]): Case[] {
  const faultsOf = ({ name, writes, paths }: Call): readonly Fault[] => {
    if (name === 'git') return writes ? ['kill before', 'kill after'] : [];
    if (!startUp && START_UP.test(paths[0])) return [];
    if (writes) return FAULTS.filter((fault) => falseDeaths || fault !== 'false death');
    return name === 'readdir' || reads?.test(paths[0]) ? ['EIO'] : [];
  };
  const distinct = new Map(calls.map((call) => [call.point, call]));
  return [...distinct.values()].flatMap((call) => faultsOf(call).map((fault) => ({ point: call.point, fault })));
}

async function attempt({ command }: Scenario, trial: Trial, chosen?: Case): Promise<Call[]> {
  const log = path.join(temporaryDirectory(), 'calls');
  const calls = (): Call[] =>
    (fs.existsSync(log) ? fs.readFileSync(log, 'utf8') : '').match(/.+\n/g)?.map((line) => JSON.parse(line)) ?? [];
  const victim = trial.start({
    NODE_OPTIONS: `--require ${JSON.stringify(path.join(import.meta.dirname, 'fault.cjs'))}`,
    FAULT_PLAN: JSON.stringify({ root: trial.root, command, log, ...chosen }),
  });
  let ended: Ended | undefined;
  void victim.ended.then((value) => {
    ended = value;
  });
  try {
    if (chosen?.fault === 'false death') {
      await until(() => ended || calls().length > 0);
      if (!ended) await trial.supplant?.();
    }
    // The signal is repeated, since the process may have been slow to stop.
    const wake = () => chosen?.fault === 'false death' && victim.child.kill('SIGCONT');
    const end = await until(() => ended ?? void wake());
    if (command === 'up' && chosen?.fault.startsWith('E') && end.stderr.includes('Up in'))
      assert.equal(end.code, 0, 'A daemon that is up must outlast a fault of the disk.');
    await trial.verify(end);
  } catch (error) {
    victim.child.kill('SIGKILL');
    throw new Error(`${error.message}\n${victim.output().slice(-600)}`);
  }
  return calls();
}
