// What intray adds around an agent: the checkout that it works in, and the MCP server that it calls.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Bench } from '../case.js';
import { count, medianTime } from '../harness/measure.js';
import { intrayBin } from '../harness/paths.js';
import { bareEnvironment } from '../harness/processes.js';
import { COMMIT, makeRepository, numberedFiles } from '../harness/repository.js';

export default async function agents(bench: Bench): Promise<void> {
  for (const files of [10, bench.size(10_000, 1000)]) await bench.part('checkout', (part) => checkout(part, files));
  await bench.part('mcp', mcp);
}

async function checkout(bench: Bench, files: number): Promise<void> {
  const [{ path: repo, sh }, elsewhere] = [await makeRepository(bench, numberedFiles(files)), bench.scratch()];
  const office = bench.office({ worker: COMMIT });
  office.write('repos.yaml', `repos: {app: {path: ${JSON.stringify(repo)}, verify: test -f 0/0.txt}}\n`);
  await office.up();
  const client = await office.open();
  const times = bench.size(5, 3);
  const intray = await medianTime(times, async () => {
    const { id } = await client.add({ role: 'worker', title: 'Commit', repo: 'app' });
    assert.match((await client.wait({ id })).report, new RegExp(`Verified[^]*intray/${id}`));
  });
  const tree = JSON.stringify(path.join(elsewhere, 'tree'));
  const value = await medianTime(times, (round) =>
    sh(`git worktree add -qb hand-${round} ${tree}; (cd ${tree}; ${COMMIT}); git worktree remove ${tree}`),
  );
  const work = `a verified task in a warm checkout of ${count(files)} files: added to finished`;
  bench.record({ work, unit: 'ms', intray, beside: { name: 'a new worktree, by git alone', value } });
}

async function mcp(bench: Bench): Promise<void> {
  const office = bench.office({ worker: {} });
  const connect = async (): Promise<Client> => {
    const client = new Client({ name: 'bench', version: '1' });
    bench.defer(() => client.close());
    const server = { command: process.execPath, args: [intrayBin, 'mcp'], cwd: office.root, env: bareEnvironment() };
    await client.connect(new StdioClientTransport(server));
    assert.ok((await client.listTools()).tools.length > 0);
    return client;
  };
  bench.record({ work: 'intray mcp: started to tools listed', unit: 'ms', intray: await medianTime(5, connect) });
  const client = await connect();
  const times = bench.size(50, 10);
  const intray = await medianTime(times, () =>
    client.callTool({ name: 'add', arguments: { role: 'worker', title: 'A' } }),
  );
  const value = await medianTime(times, () => office.run('add', 'worker', 'B'));
  assert.equal(fs.readdirSync(office.dir('inbox')).length, 2 * (times + 1));
  bench.record({ work: 'add through MCP', unit: 'ms', intray, beside: { name: 'the command', value } });
}
