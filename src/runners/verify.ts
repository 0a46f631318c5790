import { oneLine } from '../sys/text.js';
import { type CommandFailure, describeFailure, runCommands } from './commands.js';
import { type RunEnd, type RunEvent, type Runner, type RunSpec, withNote } from './runner.js';

export type Verification = {
  commands: readonly string[];
  /** How many times a failure goes back to the agent's conversation. After the last, the failure is final. */
  fixes: number;
  /** False when the run did not claim to have finished the work, having asked a question, say. */
  isDue?(): boolean;
  /** Replaces the plain run of `commands`, for work that lies elsewhere. */
  check?(spec: RunSpec, signal: AbortSignal): Promise<CommandFailure | undefined>;
};

/** A run of `runner` succeeds only if the commands then pass in its working directory. */
export function verified(runner: Runner, { commands, fixes, isDue, check }: Verification): Runner {
  if (commands.length === 0) return runner;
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
      for (let fixed = 0; ; fixed++) {
        const end = await runner.run(next, signal);
        if (end.end !== 'succeeded' || isDue?.() === false) return end;
        const failure = await (check?.(spec, signal) ?? runCommands(commands, spec, signal));
        if (signal.aborted) return { end: 'stopped', report: end.report };
        if (!failure) return withNote(end, verifiedNote(commands));
        if (!conversation || fixed >= fixes) return failedVerify(failure, end.report, conversation !== undefined);
        const prompt = `The work is not done: verify failed. ${describeFailure(failure)}\n\n${WHAT_TO_DO}`;
        const maxUsd = spec.maxUsd === undefined ? undefined : spec.maxUsd - usd;
        next = { ...next, prompt: `${spec.prompt}\n\n${prompt}`, resume: { conversation, prompt }, maxUsd };
      }
    },
  };
}

const WHAT_TO_DO = 'Fix the cause without weakening the check. Then give your whole report again.';

export function verifiedNote(commands: readonly string[]): string {
  return `Verified: ${commands.map((command) => `\`${oneLine(command)}\``).join(', ')}`;
}

function failedVerify(failure: CommandFailure, report: string, final: boolean): RunEnd {
  const cause = `Verify failed: "${oneLine(failure.command)}" ${failure.how}.`;
  return withNote({ end: 'failed', cause, report, final }, describeFailure(failure));
}
