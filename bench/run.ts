// npm run bench -- [--targets] [--quick] [--no-peers] [NAME...]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { benchRoot, scratchRoot } from './harness/paths.js';
import { bareEnvironment } from './harness/processes.js';
import { type Finding, type Mode, progressOf, reportOf } from './harness/report.js';

const caseTimeoutMs = 20 * 60_000;
/** The table's order, by importance to users. Other cases follow. */
const first = ['cli', 'idle', 'scale', 'pickup', 'kick', 'organisation', 'throughput'];
/** The cases with the targets that every release must meet. */
const mainTargets = ['cli', 'idle', 'pickup', 'throughput', 'checkouts'];
const found = fs
  .readdirSync(path.join(benchRoot, 'cases'))
  .filter((file) => file.endsWith('.ts'))
  .map((file) => path.basename(file, '.ts'));
const known = [...new Set([...first, ...found])];
const usage = `Usage: npm run bench -- [--targets] [--quick] [--no-peers] [NAME...]
  --targets   only the main targets: beside Backlog.md and Paperclip, idle memory, and a warm pool
  --quick     small sizes and few repeats, for tuning
  --no-peers  measure only intray and the floors
  NAME        ${known.join(', ')} (default: all)`;

const { names, mode } = readArguments();
const began = Date.now();
const findings: Finding[] = [];
let interrupted = false;
// Ctrl-C reaches the case too. Wait for it to clean up, then print what there is.
process.on('SIGINT', () => {
  interrupted = true;
});
for (const name of names) {
  if (interrupted) findings.push({ kind: 'skipped', what: name, why: 'interrupted' });
  else await runCase(name);
}
console.log(reportOf(findings, mode, Date.now() - began));
// Only now: ext4 without a journal creates files more slowly for minutes after many were deleted.
fs.rmSync(scratchRoot, { recursive: true, force: true, maxRetries: 20 });
process.exitCode = findings.some(({ kind }) => kind === 'failed') ? 1 : 0;

/** Each case has a process of its own, so that neither its crash nor its heap reaches the next. */
async function runCase(name: string): Promise<void> {
  console.error(`${name}:`);
  const note = (finding: Finding): void => {
    findings.push(finding);
    console.error(`  ${progressOf(finding)}`);
  };
  const child = fork(path.join(benchRoot, 'harness/run-case.ts'), [name, JSON.stringify(mode)], {
    // Installers need the caller's proxy and registry settings; nothing that is timed sees them.
    env: { ...bareEnvironment(), BENCH_CALLER_ENV: JSON.stringify(process.env) },
    stdio: ['ignore', 2, 2, 'ipc'],
    timeout: caseTimeoutMs,
  });
  child.on('message', note);
  const [code, signal] = await once(child, 'close');
  if (code === 0) return;
  note({ kind: 'failed', what: name, why: child.killed ? 'timed out' : `ended early (${signal ?? `exit ${code}`})` });
}

function readArguments(): { names: string[]; mode: Mode } {
  try {
    const flag = { type: 'boolean', default: false } as const;
    const { values, positionals } = parseArgs({
      options: { targets: flag, quick: flag, 'no-peers': flag, help: flag },
      allowPositionals: true,
    });
    if (values.help) {
      console.log(usage);
      process.exit(0);
    }
    const unknown = positionals.find((name) => !known.includes(name));
    if (unknown) throw new Error(`There is no case named "${unknown}".`);
    return {
      names: positionals.length ? positionals : values.targets ? mainTargets : known,
      mode: { targetsOnly: values.targets, quick: values.quick, peers: !values['no-peers'] },
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n${usage}`);
    process.exit(2);
  }
}
