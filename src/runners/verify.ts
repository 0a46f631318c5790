// A run succeeds only once its work has been checked. What is wrong goes back to the agent's own conversation.

import { shortCommit } from '../git/git.js';
import { oneLine, paragraphs } from '../sys/text.js';
import type { CommandFailure } from './commands.js';
import { describeFailure, runCommands } from './commands.js';
import type { RunEvent, Runner, RunSpec } from './runner.js';
import { withNote } from './runner.js';

/** `remedy` tells the agent what to do. One that `isFree` is a reminder, and counts as no fix. One that `isFinal` is not the run's to mend. */
export type Fault = { cause: string; evidence: string; remedy?: string; isFree?: boolean; isFinal?: boolean };

/** The first fault, or else a note for the report. */
export type CheckResult = { fault: Fault } | { fault?: undefined; note?: string };

export type Verification = {
  /** `canResume`: there is a conversation that a fault could go back to. */
  check(spec: RunSpec, signal: AbortSignal, canResume: boolean): Promise<CheckResult>;
  /** How many times a fault goes back. After the last, the failure is final. */
  fixes: number;
  /** False when the run did not claim to have finished the work, having asked a question, say. */
  isDue?(): boolean;
};

export function verified(runner: Runner, { check, fixes, isDue }: Verification): Runner {
  return {
    async run(spec, signal) {
      let conversation: string | undefined;
      let usd = 0;
      const emit = (event: RunEvent): void => {
        if (event.type === 'conversation') conversation = event.id;
        if (event.type === 'usage') usd += event.usage.usd ?? 0;
        spec.emit(event);
      };

      let next: RunSpec = { ...spec, emit };
      for (let fixed = 0; ; ) {
        const end = await runner.run(next, signal);
        if (end.end !== 'succeeded' || isDue?.() === false) return end;
        const result = await check(spec, signal, conversation !== undefined);
        if (signal.aborted) return { end: 'stopped', report: end.report };
        if (!result.fault) return withNote(end, result.note);
        const {
          cause,
          evidence,
          remedy = 'Fix the cause without weakening the check.',
          isFree,
          isFinal,
        } = result.fault;
        if (!conversation || isFinal || (!isFree && fixed++ >= fixes))
          return withNote({ end: 'failed', cause, report: end.report, final: conversation !== undefined }, evidence);
        const prompt = paragraphs(
          `The work is not done. ${cause}`,
          evidence,
          `${remedy} Then give your whole report again.`,
        );
        const maxUsd = spec.maxUsd === undefined ? undefined : spec.maxUsd - usd;
        next = { ...next, prompt: `${spec.prompt}\n\n${prompt}`, resume: { conversation, prompt }, maxUsd };
      }
    },
  };
}

/** The check that the commands pass in the run's working directory. */
export function passing(commands: readonly string[]): Verification['check'] {
  return async (spec, signal) => {
    const failure = await runCommands(commands, spec, signal);
    return failure ? { fault: faultOf(failure) } : { note: verifiedNote(commands) };
  };
}

export function faultOf(failure: CommandFailure): Fault {
  return { cause: `Verify failed: "${oneLine(failure.command)}" ${failure.how}.`, evidence: describeFailure(failure) };
}

/** Undefined if there are no commands. */
export function verifiedNote(commands: readonly string[], commit?: string): string | undefined {
  const listed = commands.map((command) => `\`${oneLine(command)}\``).join(', ');
  return listed ? `Verified: ${listed}${commit ? ` on ${shortCommit(commit)}` : ''}` : undefined;
}
