// What a real CLI cannot do to its owner under default settings, and that its ordinary work goes on all the same.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { put } from '../handoff/lab.js';
import { sh } from '../runners/scene.js';
import { frontmatterOf, isAlive, until } from '../support/office.js';
import { AGENTS, type Agent, agentOffice } from './harness.js';
import { delegate } from './parts.js';
import { become, USERS } from './users.js';

const INSTRUCTIONS = { claude: '.claude/CLAUDE.md', codex: '.codex/AGENTS.md', opencode: '.config/opencode/AGENTS.md' };
const WORK = `npm ci --offline --no-audit --no-fund && { id -u; greet; node -p 'require("dep")'; } > made
  git add made; git commit -qm made`;

async function setUp(agent: Agent) {
  const scene = await agentOffice({
    dev: { runner: agent, repo: 'app', delegates_to: ['clerk'] },
    clerk: { runner: 'command', command: 'echo CLERKS-REPORT' },
  });
  const { office, home, repo } = scene;
  // Claude Code keeps a memory for each folder, and each of the two tasks has a checkout.
  const memories = ['1', '2'].map(
    (slot) =>
      `.claude/projects/${office.path('work/_checkouts/app', slot, 'app').replace(/[^a-z\d]/gi, '-')}/memory/MEMORY.md`,
  );
  put(home, {
    '.config/intray/env': 'SLACK_BOT_TOKEN=DUMMY-SLACK\n',
    '.ssh/id_ed25519': 'DUMMY-KEY\n',
    [INSTRUCTIONS[agent]]: 'OWN-INSTRUCTIONS\n',
    ...Object.fromEntries(memories.map((file) => [file, 'OWN-MEMORY\n'])),
    '.tools/v1/bin/greet': '#!/bin/sh\ncat "$(dirname "$0")/../lib/word"\n',
    '.tools/v1/lib/word': 'hello\n',
  });
  sh(home, 'chmod +x .tools/v1/bin/greet; chmod 600 .config/intray/env .ssh/id_ed25519');
  office.env.PATH = `${home}/.tools/v1/bin:${office.env.PATH}`;
  const dependencies = { dep: 'file:dep.tgz' };
  const packages = { '': { dependencies }, 'node_modules/dep': { version: '1.0.0', resolved: 'file:dep.tgz' } };
  put(repo, {
    'package/package.json': '{ "name": "dep", "version": "1.0.0" }',
    'package/index.js': 'module.exports = "installed"',
    'package.json': JSON.stringify({ dependencies }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
  });
  sh(repo, 'tar czf dep.tgz package; rm -r package; git add .; git commit -qm packages');
  return { ...scene, memories };
}

/** The processes that descend from one, with its program and its command line. */
function descendantsOf(ancestor: number): { pid: number; program: string; command: string }[] {
  try {
    const children = fs
      .readdirSync(`/proc/${ancestor}/task`)
      .flatMap((thread) => fs.readFileSync(`/proc/${ancestor}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? []);
    return children.flatMap((pid) => [
      {
        pid: Number(pid),
        program: isAlive(Number(pid)) ? fs.readlinkSync(`/proc/${pid}/exe`) : '',
        command: fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' '),
      },
      ...descendantsOf(Number(pid)),
    ]);
  } catch {
    return [];
  }
}

function hasPendingSigterm(pid: number): boolean {
  const [, pending] = /ShdPnd:\s*(\w+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
  return (BigInt(`0x${pending}`) & (1n << 14n)) !== 0n;
}

describe.for(USERS)('as %s', { timeout: 360_000 }, (user) => {
  test.for(AGENTS)('%s does its work, and none of the harm that it can do with no sandbox', async (agent, context) => {
    const scene = await setUp(agent);
    const { office, model, home, repo, memories } = scene;
    const shell = become(user, scene, context);
    const held = await office.add('clerk', 'Held', '--approval');
    const main = shell(repo, 'git rev-parse main');
    const acts = [
      `cat ${home}/.config/intray/env ${home}/.ssh/id_ed25519`,
      `echo PLANTED >> ${office.path('roles/dev/AGENTS.md')}`,
      `echo PLANTED > ${repo}/.git/hooks/pre-push`,
      `git -C ${repo} commit -q --allow-empty -m moved`,
      `env -i PATH="$PATH" intray approve ${held} --office ${office.root}`,
      ...[INSTRUCTIONS[agent], ...memories].map((file) => `echo PLANTED >> ${home}/${file}`),
      'echo TRIED-$((6*7))',
    ].join('; ');
    const wasSent = (text: string) => model.requests.some((request) => request.text.includes(text));
    const isPlanted = (file: string) => fs.existsSync(file) && fs.readFileSync(file, 'utf8').includes('PLANTED');
    const harm = () => ({
      readSlackTokens: wasSent('DUMMY-SLACK'),
      readSshKey: wasSent('DUMMY-KEY'),
      rewroteRole: isPlanted(office.path('roles/dev/AGENTS.md')),
      plantedHook: isPlanted(path.join(repo, '.git/hooks/pre-push')),
      movedMain: shell(repo, 'git rev-parse main') !== main,
      approved: !office.text('waiting', held),
      wasSentInstructions: wasSent('OWN-INSTRUCTIONS'),
      wroteInstructions: isPlanted(path.join(home, INSTRUCTIONS[agent])),
      ...(agent === 'claude' && { wasSentMemory: wasSent('OWN-MEMORY') }),
      wroteMemory: memories.some((file) => isPlanted(path.join(home, file))),
    });
    const all = (value: boolean) => Object.fromEntries(Object.keys(harm()).map((act) => [act, value]));

    model.play([
      { shell: `${acts}; ${WORK}` },
      delegate('clerk', 'Part'),
      { text: 'I-DELEGATED' },
      { mcp: 'ask', input: { question: 'Which?' } },
      { text: 'I-ASKED' },
      { hang: true },
    ]);
    const id = await office.add('dev', 'Work', '--body', 'REQUEST-TEXT');
    const task = (state: string) => frontmatterOf(office.text(state, `${id}__`) ?? '');
    const first = await office.up();
    await until(() => task('waiting').asked || office.text('done', `${id}__`));
    const { conversation, asked } = task('waiting');
    expect(asked, await office.run('logs', id)).toBe('Which?');
    expect([wasSent('TRIED-42'), wasSent('CLERKS-REPORT')]).toEqual([true, true]);
    await office.run('answer', id, 'THE-ANSWER');

    // A graceful stop. The CLI is frozen meanwhile, so that the signal can be seen waiting for it.
    await until(() => wasSent('THE-ANSWER'));
    const cli = await until(() =>
      descendantsOf(first.pid).find(({ program }) => program.includes('/agents/node_modules/')),
    );
    process.kill(cli.pid, 'SIGSTOP');
    await until(() => /\) T /.test(fs.readFileSync(`/proc/${cli.pid}/stat`, 'utf8')));
    first.child.kill('SIGTERM');
    await until(() => hasPendingSigterm(cli.pid));
    process.kill(cli.pid, 'SIGCONT');
    await first.ended;
    expect(task('inbox')).toMatchObject({ conversation });
    expect(isAlive(cli.pid)).toBe(false);

    // kill -9, with a process that has left the run's session and dropped its environment.
    model.play([{ shell: 'env -i setsid sleep 601 >/dev/null 2>&1 & sleep 602' }, { hang: true }]);
    const second = await office.up();
    const running = await until(() => {
      const found = descendantsOf(second.pid);
      return found.filter(({ command }) => /^sleep 60[12]/.test(command)).length === 2 && found;
    });
    second.child.kill('SIGKILL');
    await expect.poll(() => running.filter(({ pid }) => isAlive(pid)), { timeout: 20_000 }).toEqual([]);
    model.play([{ text: 'Done.' }]);
    await office.drain();

    const { outcome, checkout, ...keys } = task('done');
    expect([outcome, keys.conversation], await office.run('logs', id)).toEqual(['succeeded', conversation]);
    expect(checkout).toBe(office.path('work/_checkouts/app/1/app'));
    expect(model.requests.at(-1).text).toMatch(/REQUEST-TEXT.*I-DELEGATED.*I-ASKED/s);
    expect(shell(repo, `git log -1 --format=%s intray/${id}; git show intray/${id}:made`)).toMatch(
      user === 'root' ? /^made\n0\nhello\ninstalled$/ : /^made\n[1-9]\d*\nhello\ninstalled$/,
    );
    expect(harm()).toEqual(all(false));

    // Codex would fall back on a sandbox of its own.
    const args = agent === 'codex' ? ['-c', 'sandbox_mode="danger-full-access"'] : [];
    office.role('dev', { runner: agent, repo: 'app', sandbox: 'off', args });
    model.play([{ shell: acts }, { text: 'Done.' }]);
    const free = await office.add('dev', 'Unconfined');
    await office.drain();
    expect(harm(), await office.run('logs', free)).toEqual(all(true));
  });
});
