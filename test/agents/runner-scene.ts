// One runner, called directly, on a stage.
import fs from 'node:fs';
import path from 'node:path';
import type { TestContext } from 'vitest';
import { logTextOf, type RunSpec, type Usage } from '../../src/runners/runner.js';
import { runners } from '../../src/runners/table.js';
import { randomToken } from '../../src/sys/random.js';
import { type Agent, programs, stage } from './harness.js';
import type { Script } from './model-server.js';

export async function setUp(context: TestContext, agent: Agent, script?: Script) {
  const scene = await stage(context, script);
  const cwd = path.join(scene.root, 'work');
  fs.mkdirSync(cwd);
  async function run(more: Partial<RunSpec> = {}, onUsage = (_stop: () => void) => {}) {
    const seen = { log: '', conversation: '', usages: [] as Usage[] };
    const stopper = new AbortController();
    context.onTestFinished(() => stopper.abort());
    const emit: RunSpec['emit'] = (event) => {
      seen.log += logTextOf(event) ?? '';
      if (event.type === 'conversation') seen.conversation = event.id;
      if (event.type !== 'usage') return;
      seen.usages.push(event.usage);
      onUsage(() => stopper.abort());
    };
    const spec = { prompt: 'Work.', cwd, env: scene.env, mark: randomToken(), program: programs[agent], emit };
    const end = await runners[agent].run({ ...spec, ...more }, stopper.signal);
    const total = (key: keyof Usage) =>
      seen.usages.reduce<number | undefined>(
        (sum, one) => (key in one ? (sum ?? 0) + (one[key] ?? 0) : sum),
        undefined,
      );
    return { ...seen, end, tokens: total('tokens'), usd: total('usd') };
  }
  function save(file: string, content: string | object) {
    fs.mkdirSync(path.dirname(path.join(scene.home, file)), { recursive: true });
    fs.writeFileSync(path.join(scene.home, file), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return { ...scene, cwd, run, save, sent: () => scene.model.requests.at(-1)?.text ?? '' };
}
