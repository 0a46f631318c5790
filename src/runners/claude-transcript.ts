// Claude Code prints its cost only in its result. When it is stopped there is none, but it does add the conversation's
// total to the record that it keeps.
import fs from 'node:fs';
import path from 'node:path';
import type { CliStart } from './agent/cli.js';
import { parseLine } from './agent/lines.js';
import { bytesIn, LARGEST_RECORD, namesIn, reading } from './agent/records.js';
import { claudeDirectory } from './logins/claude.js';

const COST_LINE = '\n{"type":"cost-state"';

/** Call it before the start. The function that it gives tells, after the exit, what that start cost in dollars. */
export function costReader({ env, records, session: resumed }: CliStart): (session: string) => number {
  const projects = records ?? path.join(claudeDirectory(env), 'projects');
  const limits = { largest: LARGEST_RECORD, within: records };
  const earlier = resumed && findTranscript(projects, resumed);
  const sizeBefore = (earlier && reading(earlier, limits, (_, size) => size)) || 0;
  return (session) => {
    const file = findTranscript(projects, session);
    const bytes = file ? bytesIn(file, limits) : undefined;
    return bytes ? lastTotal(bytes) - lastTotal(bytes.subarray(0, sizeBefore)) : 0;
  };
}

/** A conversation that goes on in another directory keeps its record under the first one. */
export function findTranscript(projects: string, session: string): string | undefined {
  return namesIn(projects)
    .map((project) => path.join(projects, project, `${session}.jsonl`))
    .find((file) => fs.existsSync(file));
}

function lastTotal(bytes: Buffer): number {
  const start = bytes.lastIndexOf(COST_LINE) + 1;
  if (start === 0) return 0;
  const line = bytes.toString('utf8', start, bytes.indexOf('\n', start));
  const state: { totalCostUSD?: number } | undefined = parseLine(line);
  return Number.isFinite(state?.totalCostUSD) ? Number(state?.totalCostUSD) : 0;
}
