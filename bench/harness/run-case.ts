// The process of one case: gives it a Bench, and sends what it finds to run.ts.
import fs from 'node:fs';
import path from 'node:path';
import { type Bench, type Case, Unavailable } from '../case.js';
import { BenchOffice } from './office.js';
import { scratchRoot } from './paths.js';
import { start } from './processes.js';
import type { Finding, Mode } from './report.js';

const [name = '', modeJson = ''] = process.argv.slice(2);
const mode: Mode = JSON.parse(modeJson);
const cleanUps: (() => unknown)[] = [];
let sent: Promise<unknown> = Promise.resolve();

const bench: Bench = {
  ...mode,
  size: (full, quick) => (mode.quick ? quick : full),
  record: (row) => send({ kind: 'row', row }),
  skip: (what, why) => send({ kind: 'skipped', what: `${name}, ${what}`, why }),
  part: (what, measure) => part(`${name}, ${what}`, measure),
  defer: (cleanUp) => void cleanUps.push(cleanUp),
  office: (roles) => new BenchOffice(bench, roles),
  scratch() {
    fs.mkdirSync(scratchRoot, { recursive: true });
    return fs.mkdtempSync(path.join(scratchRoot, `${name}-`));
  },
  start(argv, options) {
    const started = start(argv, options);
    bench.defer(started.stop);
    return started;
  },
};

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => leave(1));
process.on('uncaughtException', (error) => {
  console.error(error);
  void leave(1);
});
await part(name, async () => {
  const { default: measure }: { default: Case } = await import(`../cases/${name}.ts`);
  await measure(bench);
});
await leave(0);

async function part<T>(what: string, measure: (bench: Bench) => Promise<T>): Promise<T | undefined> {
  const outer = cleanUps.length;
  try {
    return await measure(bench);
  } catch (error) {
    if (!(error instanceof Unavailable)) console.error(error);
    const why = error instanceof Error ? error.message : String(error);
    send({ kind: error instanceof Unavailable ? 'skipped' : 'failed', what, why });
    return undefined;
  } finally {
    await cleanUpTo(outer);
  }
}

async function cleanUpTo(depth: number): Promise<void> {
  while (cleanUps.length > depth) {
    try {
      await cleanUps.pop()?.();
    } catch (error) {
      send({ kind: 'failed', what: `${name}, cleaning up`, why: String(error) });
    }
  }
}

function send(finding: Finding): void {
  sent = new Promise((resolve) => process.send?.(finding, resolve));
}

async function leave(code: number): Promise<never> {
  await cleanUpTo(0);
  await sent;
  process.exit(code);
}
