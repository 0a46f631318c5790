// Stands in for the plugin's MCP server, under --auto: its questions, what answers each, and its 50-second poll.
// An issue's number in $FORGE_SCENE/gates gives it a task for a person.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const PHASES = ['phase-1', 'checkpoint-a', 'checkpoint-b', 'phase-5', 'post-to-source', 'final-commit', 'completed'];
const QUESTIONS = ['checkpoint-a', 'checkpoint-b', 'post-to-source'];
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const load = (workspace) => JSON.parse(read(`${workspace}/state.json`));

function save(workspace, change) {
  const file = `${workspace}/state.json`;
  const state = { ...JSON.parse(read(file) || '{}'), ...change, timestamps: { lastUpdated: new Date().toISOString() } };
  fs.writeFileSync(`${file}.tmp`, JSON.stringify(state));
  fs.renameSync(`${file}.tmp`, file);
  return state;
}

function advance(workspace) {
  const currentPhase = PHASES[PHASES.indexOf(load(workspace).currentPhase) + 1];
  return save(workspace, { currentPhase, currentPhaseStatus: currentPhase === 'completed' ? 'completed' : 'pending' });
}

const tools = {
  pipeline_init_with_context({ source_url, flags, user_confirmation }) {
    if (!user_confirmation) return { needs_user_confirmation: { detected_effort: flags.effort_override ?? 'M' } };
    const id = source_url.split('/').at(-1);
    const workspace = `.specs/${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${id}-work`;
    const branch = `feature/${id}-work`;
    fs.mkdirSync(workspace);
    fs.writeFileSync(`${workspace}/request.md`, `---\nsource_url: ${source_url}\n---\n`);
    const tasks = read(`${process.env.FORGE_SCENE}/gates`).includes(id) ? { 2: { title: 'Rotate the key' } } : {};
    const { effort } = user_confirmation;
    save(workspace, { branch, effort, tasks, currentPhase: 'phase-1', currentPhaseStatus: 'pending' });
    execSync(`git switch -qc ${branch}`);
    return { ready: true, workspace };
  },
  async pipeline_next_action({ workspace, user_response }) {
    let state = load(workspace);
    if (user_response === 'proceed' && state.currentPhase.startsWith('checkpoint-')) state = advance(workspace);
    if (state.pendingHumanGate)
      state = save(workspace, { pendingHumanGate: null, tasks: {}, currentPhaseStatus: 'in_progress' });
    const still_waiting = !user_response && state.currentPhaseStatus === 'awaiting_human';
    if (still_waiting) await sleep(50_000);
    for (; state.currentPhase !== 'completed'; state = advance(workspace)) {
      const { currentPhase: name, effort, tasks } = state;
      if (QUESTIONS.includes(name) && (effort !== 'S' || name === 'post-to-source')) {
        save(workspace, { currentPhaseStatus: 'awaiting_human' });
        return { type: 'checkpoint', name, still_waiting };
      }
      if (name === 'phase-5' && tasks[2]) {
        save(workspace, { currentPhaseStatus: 'awaiting_human', pendingHumanGate: '2' });
        return { type: 'human_gate', name: '2' };
      }
      if (name === 'phase-5') execSync('git commit -q --allow-empty -m Fix && git push -qu origin HEAD');
    }
    return { type: 'done' };
  },
  phase_complete: ({ workspace }) => advance(workspace) && {},
  abandon: ({ workspace }) => save(workspace, { currentPhaseStatus: 'abandoned' }) && {},
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'forge-state', version: '1' },
  }),
  'tools/list': () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  'tools/call': async ({ name, arguments: input }) => ({
    content: [{ type: 'text', text: JSON.stringify(await tools[name](input)) }],
  }),
};

readline.createInterface(process.stdin).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = methods[method]
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: 'No such method' } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...reply })}\n`);
});
