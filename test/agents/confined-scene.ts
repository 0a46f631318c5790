// One runner, called directly, in a sandbox that hides the stage.
import fs from 'node:fs';
import path from 'node:path';
import type { TestContext } from 'vitest';
import type { RunSpec } from '../../src/runners/runner.js';
import { readable, type Sandbox, writable } from '../../src/sys/sandbox/sandbox.js';
import type { Agent } from './harness.js';
import type { Script } from './model-server.js';
import { setUp } from './runner-scene.js';

export async function confined(context: TestContext, agent: Agent, script?: Script) {
  const scene = await setUp(context, agent, script);
  const { root, home, cwd } = scene;
  const store = path.join(root, 'homes', 'worker');
  const sandbox: Sandbox = {
    home,
    store,
    mounts: [
      ...['/tmp', '/run', root, home].map((folder) => ({ path: folder, access: 'fresh' as const })),
      ...readable(path.join(root, 'bin'), path.join(import.meta.dirname, 'node_modules'), process.execPath),
      ...writable(cwd),
    ],
    env: Object.fromEntries(
      ['TMPDIR', 'CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME'].map((name) => [
        name,
        undefined,
      ]),
    ),
  };
  return {
    ...scene,
    store,
    sandbox,
    runOutside: scene.run,
    run: (more: Partial<RunSpec> = {}, onUsage?: (stop: () => void) => void) =>
      scene.run({ sandbox, ...more }, onUsage),
    read: (file: string) => fs.readFileSync(path.resolve(home, file), 'utf8'),
  };
}
