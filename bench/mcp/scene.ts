// An office in use, with an MCP client connected as a person and another as a manager's run.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Bench } from '../case.js';
import { addTasks } from '../harness/fixtures.js';
import { until } from '../harness/measure.js';
import type { BenchOffice } from '../harness/office.js';
import { intrayBin } from '../harness/paths.js';
import { bareEnvironment } from '../harness/processes.js';
import { ADD_A_FILE } from '../harness/repository.js';

export type Input = Record<string, unknown>;

export type Connection = {
  tools: string[];
  /** Gives the tool's JSON as text. Throws if the tool reports an error. */
  call(tool: string, input: Input): Promise<string>;
  close(): Promise<void>;
};

export type Scene = {
  office: BenchOffice;
  library: Awaited<ReturnType<BenchOffice['open']>>;
  /** Half are in inbox/ and half in done/. */
  tasks: number;
  ids: { ready: string; done: string; running: string };
  person: Connection;
  manager: Connection;
};

export async function setScene(bench: Bench, tasks: number): Promise<Scene> {
  const office = bench.office({
    worker: {},
    spare: {},
    coder: ADD_A_FILE,
    asker: 'grep -q Blue || intray ask "Which colour?"',
    pm: { command: 'seq 2000; env >env.tmp; mv env.tmp env; exec sleep 1200', delegates_to: ['worker'] },
  });
  const ids = await addTasks(office, 'worker', tasks);
  for (const file of fs
    .readdirSync(office.dir('inbox'))
    .sort()
    .slice(0, tasks / 2))
    fs.renameSync(`${office.dir('inbox')}/${file}`, `${office.dir('done')}/${file}`);
  const library = await office.open();
  const { id: running } = await library.add({ role: 'pm', title: 'Manage' });
  await office.up();
  await until("the manager's run", () => fs.existsSync(office.path('env')));
  const variables = fs.readFileSync(office.path('env'), 'utf8').matchAll(/^(INTRAY_\w+)=(.*)$/gm);
  return {
    office,
    library,
    tasks,
    ids: { ready: ids.at(-1) ?? '', done: ids[0] ?? '', running },
    person: await connect(bench, office),
    manager: await connect(bench, office, Object.fromEntries([...variables].map((match) => match.slice(1)))),
  };
}

export async function connect(
  bench: Bench,
  office: BenchOffice,
  env: Record<string, string> = {},
): Promise<Connection> {
  const client = new Client({ name: 'bench', version: '1' });
  const server = { command: process.execPath, args: [intrayBin, 'mcp'], cwd: office.root };
  bench.defer(() => client.close());
  await client.connect(new StdioClientTransport({ ...server, env: { ...bareEnvironment(), ...env } }));
  return {
    tools: (await client.listTools()).tools.map(({ name }) => name),
    async call(name, input) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      const text = content[0]?.type === 'text' ? content[0].text : '';
      assert(!isError, text);
      return text;
    },
    close: () => client.close(),
  };
}
