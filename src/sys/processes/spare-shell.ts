// One shell is started ahead, so that the next run need not wait for it.
import { type Shell, startShell } from './shell.js';

let spare: Promise<Shell | undefined> | undefined;

export function prepareShell(): void {
  // If it cannot start, the run that needs a shell meets the same error and reports it.
  spare ??= startShell().catch(() => undefined);
}

export async function takeShell(): Promise<Shell> {
  const taken = spare;
  spare = undefined;
  const shell = await taken;
  if (shell?.isAlive) return shell;
  shell?.destroy();
  return startShell();
}
