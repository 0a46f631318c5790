// Runs verify commands on exactly one commit's files.

import type { CommandFailure } from '../../runners/commands.js';
import { describeFailure, runCommands } from '../../runners/commands.js';
import { faultOf } from '../../runners/verify.js';
import { discardMade, making, sortLooseFiles } from './loose-files.js';
import { listOfFiles } from './set-aside.js';
import { describeSetUpFailure, setUp } from './set-up.js';
import type { TakenCheckout } from './taken.js';

/** `cannotRun`: the fault may well be the machine's, so that no change to the code would mend it. */
export type CheckFailure = { cause: string; evidence: string; command?: string; cannotRun: boolean };

/** The checkout must hold nothing of a run's own. Undefined if all of them pass. */
export async function checkCommit(taken: TakenCheckout, verify: readonly string[]): Promise<CheckFailure | undefined> {
  if (verify.length === 0) return undefined;
  const { slot, commands, verifyEnv, signal } = taken;
  if (slot.state.setUpOn !== slot.state.head) await discardMade(taken);
  const unready = await setUp(taken);
  if (unready)
    return {
      cause: describeSetUpFailure(unready),
      evidence: describeFailure(unready),
      cannotRun: unready.step === 'install' || isMissing(unready),
    };

  await undoEditsOfSetUp(taken);
  const { value: failure, files } = await making(
    taken,
    () => runCommands(verify, { ...commands, env: verifyEnv }, signal),
    [],
  );
  // What this check leaves must not be found by the next.
  if (files.own.length > 0) slot.save({ setUpOn: undefined });
  if (failure) return { ...faultOf(failure), command: failure.command, cannotRun: isMissing(failure) };
  const changed = files.own.filter(({ kind }) => kind === 'changed').map((file) => file.path);
  if (changed.length === 0) return undefined;
  const cause = `Verify changed tracked files, so it did not pass on the commit: ${listOfFiles(changed)}.`;
  return {
    cause,
    evidence: 'Commit them as the checks leave them, or have the checks change no tracked file.',
    cannotRun: false,
  };
}

/** A generated file that is stale in the commit must be stale for the check. */
async function undoEditsOfSetUp(taken: TakenCheckout): Promise<void> {
  if (Object.keys(taken.slot.state.made ?? {}).length === 0) return;
  const edited = (await sortLooseFiles(taken)).made.filter(({ kind }) => kind === 'changed').map((file) => file.path);
  if (edited.length === 0) return;
  taken.log(`! Undone before the check, since setup changed tracked files: ${listOfFiles(edited)}`);
  taken.slot.save({ setUpOn: undefined });
  await taken.checkout.restore(edited);
}

/** The shell's code for a program that it cannot find. */
const isMissing = ({ how }: CommandFailure): boolean => /\bcode 127\b/.test(how);
