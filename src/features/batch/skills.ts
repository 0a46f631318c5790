// Makes /forge-queue and /forge-queue-create available in the user's Claude Code.
import os from 'node:os';
import path from 'node:path';
import { messageOf, Refusal } from '../../sys/errors.js';
import { packageRoot } from '../../sys/package.js';
import { readText } from '../../sys/read.js';
import { writeDurably } from '../../sys/write.js';
import { outputOf } from './program.js';

const SKILLS = ['forge-queue', 'forge-queue-create'];
const ADD_SERVER = ['mcp', 'add', '--scope', 'user', 'intray', '--', 'intray', 'mcp'];

export type Installed = { files: string[]; server: 'added' | 'present' };

export async function installSkills(force: boolean): Promise<Installed> {
  const folder = path.join(process.env.CLAUDE_CONFIG_DIR || path.join(os.homedir(), '.claude'), 'skills');
  const skills = SKILLS.map((name) => {
    const text = readText(path.join(packageRoot, 'skills', name, 'SKILL.md'));
    if (!text) throw new Refusal(`This copy of intray lacks skills/${name}. Install intray again.`);
    return { file: path.join(folder, name, 'SKILL.md'), text };
  });
  const edited = skills.find(({ file, text }) => (readText(file) ?? text) !== text);
  if (edited && !force) throw new Refusal(`${edited.file} differs from this version. To replace it, add --force.`);
  for (const { file, text } of skills) await writeDurably(file, text);
  return { files: skills.map(({ file }) => file), server: await addServer() };
}

async function addServer(): Promise<Installed['server']> {
  try {
    await outputOf('claude', ADD_SERVER, process.cwd());
    return 'added';
  } catch (error) {
    if (messageOf(error).includes('already exists')) return 'present';
    const remedy = `Add it with: claude ${ADD_SERVER.join(' ')}`;
    throw new Refusal(`The skills are installed, but not the MCP server that they use. ${messageOf(error)} ${remedy}`);
  }
}
