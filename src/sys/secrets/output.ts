import type { Exit } from '../processes/shell.js';
import { type ProcessSpec, supervise } from '../processes/supervise.js';
import { Secrets } from './mask.js';

/** Like `supervise`, for a program whose output is kept. It is masked before anything can cut a secret in two. */
export async function superviseMasked(spec: ProcessSpec, signal: AbortSignal): Promise<Exit> {
  const { secrets = new Secrets() } = spec;
  const [stdout, stderr] = [secrets.stream(spec.onStdout), secrets.stream(spec.onStderr)];
  const exit = await supervise({ ...spec, onStdout: stdout.write, onStderr: stderr.write }, signal);
  stdout.end();
  stderr.end();
  return exit;
}
