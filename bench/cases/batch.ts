// The batch's five tools through MCP, and `batch status`, on a short queue.yaml and a long one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parseDocument } from 'yaml';
import type { Bench } from '../case.js';
import { count, median, medianTime, sample, time } from '../harness/measure.js';
import { intrayBin } from '../harness/paths.js';
import { bareEnvironment, run } from '../harness/processes.js';

export default async function batch(bench: Bench): Promise<void> {
  for (const size of [20, bench.size(5000, 1000)]) await bench.part('queue.yaml', (part) => tools(part, size));
}

async function tools(bench: Bench, size: number): Promise<void> {
  const cwd = bench.scratch();
  const file = path.join(cwd, '.specs/queue.yaml');
  const client = new Client({ name: 'bench', version: '1' });
  bench.defer(() => client.close());
  const server = { command: process.execPath, args: [intrayBin, 'mcp'], cwd, env: bareEnvironment() };
  await client.connect(new StdioClientTransport(server));
  const tasks = Array.from({ length: size }, (_, id) => ({
    url: `https://github.com/a/b/issues/${id + 1}`,
    effort: 'S',
  }));
  const times = bench.size(5, 3);

  const rounds = await sample(times, async (index) => {
    const took: Record<string, number> = {};
    const call = async (name: string, input: object, wanted: object): Promise<void> => {
      // Each call meets a file that has changed, so nothing remembered can serve it.
      if (fs.existsSync(file)) fs.appendFileSync(file, '# edited\n');
      took[name] = await time(async () => {
        const { structuredContent } = await client.callTool({ name, arguments: { queue_path: file, ...input } });
        assert.deepEqual(structuredContent, { ...(structuredContent as object), ...wanted });
      });
    };
    await call('queue_create', { queue_path: index === 0 ? file : `${file}.${index}`, tasks }, { task_count: size });
    await call('queue_init', {}, { pending: size - index });
    await call('queue_next', {}, { index });
    const workspace = path.join(cwd, `.specs/20990101-${index + 1}-work`);
    fs.mkdirSync(workspace);
    fs.writeFileSync(path.join(workspace, 'state.json'), '{"currentPhase":"completed"}');
    await call('queue_report', { index }, { status: 'completed' });
    await call('queue_update_pr', { index, pr: 7 }, { updated: true });
    return took;
  });

  const value = await medianTime(times, () => {
    const document = parseDocument(fs.readFileSync(file, 'utf8'));
    document.setIn(['tasks', 0, 'pr'], 8);
    fs.writeFileSync(`${file}.plain`, document.toString(), { flush: true });
  });
  for (const name of Object.keys(rounds[0] ?? {})) {
    const intray = median(rounds.map((round) => round[name] ?? NaN));
    const beside = name === 'queue_update_pr' ? { name: 'the same edit by `yaml`, in process', value } : undefined;
    bench.record({ work: `${name} through MCP, ${count(size)} entries`, unit: 'ms', intray, beside });
  }
  const status = await medianTime(times, async () => {
    assert.match(
      await run([process.execPath, intrayBin, 'batch', 'status'], { cwd }),
      new RegExp(`^${times + 1} completed`, 'm'),
    );
  });
  bench.record({ work: `batch status, ${count(size)} entries`, unit: 'ms', intray: status });
}
