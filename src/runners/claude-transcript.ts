// Claude Code prints its cost only in its result. When it is stopped there is none, but it does add the conversation's
// total to the record that it keeps.
import path from 'node:path';
import { list, readBytes, stat } from '../sys/read.js';
import type { Environment } from '../sys/secrets/variables.js';
import type { CliStart } from './agent/cli.js';
import { parseLine } from './agent/lines.js';
import { claudeDirectory } from './logins/claude.js';

const COST_LINE = '\n{"type":"cost-state"';

/** Call it before the start. The function that it gives tells, after the exit, what that start cost in dollars. */
export function costReader({ env, session: resumed }: CliStart): (session: string) => number {
  const earlier = resumed && findTranscript(env, resumed);
  const sizeBefore = (earlier && stat(earlier)?.size) || 0;
  return (session) => {
    const file = findTranscript(env, session);
    const bytes = file ? readBytes(file) : undefined;
    return bytes ? lastTotal(bytes) - lastTotal(bytes.subarray(0, sizeBefore)) : 0;
  };
}

/** A conversation that goes on in another directory keeps its record under the first one. */
function findTranscript(env: Environment, session: string): string | undefined {
  const projects = path.join(claudeDirectory(env), 'projects');
  return list(projects)
    .map((project) => path.join(projects, project, `${session}.jsonl`))
    .find((file) => stat(file));
}

function lastTotal(bytes: Buffer): number {
  const start = bytes.lastIndexOf(COST_LINE) + 1;
  if (start === 0) return 0;
  const line = bytes.toString('utf8', start, bytes.indexOf('\n', start));
  const state: { totalCostUSD?: number } | undefined = parseLine(line);
  return state?.totalCostUSD ?? 0;
}
