// Blocks of ten ports, each for one run at a time on this machine. A process holds a block by listening on the port
// just after it, so the system settles who has it, and frees it when that process dies.
import net from 'node:net';
import { SECOND } from './clock.js';
import { hasCode, MachineFault } from './errors.js';

export type Ports = { first: number; release(): void };

const SIZE = 10;
/** 20000 to 29899: below those that systems give to outgoing connections, and those of Kubernetes. */
const [LOWEST, BLOCKS] = [20_000, 900];
/** Looking at ten ports is slow beside a trivial run, so a block is kept, and believed to be unused, for this long. */
const KEEP_MS = SECOND;

type Block = { first: number; guard?: net.Server; checkedAt: number; expiry?: NodeJS.Timeout };

/** The first port of each block that this process has, spare or not. */
const held = new Set<number>();
const spare: Block[] = [];

export async function reservePorts(): Promise<Ports> {
  const block = (await spareBlock()) ?? (await newBlock());
  let isReleased = false;
  const release = (): void => {
    if (isReleased) return;
    isReleased = true;
    spare.push(block);
    block.expiry = setTimeout(() => giveUp(spare.splice(spare.indexOf(block), 1)[0] as Block), KEEP_MS).unref();
  };
  return { first: block.first, release };
}

async function spareBlock(): Promise<Block | undefined> {
  const block = spare.pop();
  if (!block) return undefined;
  clearTimeout(block.expiry);
  return performance.now() - block.checkedAt < KEEP_MS ? block : keptIfUnused(block);
}

async function newBlock(): Promise<Block> {
  // From a random one, so that daemons seldom try the same.
  const start = Math.floor(Math.random() * BLOCKS);
  for (let step = 0; step < BLOCKS; step++) {
    const first = LOWEST + ((start + step) % BLOCKS) * (SIZE + 1);
    if (held.has(first)) continue;
    held.add(first);
    const guard = await listen(first + SIZE, '127.0.0.1');
    if (guard === 'in use') held.delete(first);
    else {
      const block = await keptIfUnused({ first, guard, checkedAt: 0 });
      if (block) return block;
    }
  }
  throw new MachineFault(`No ten ports in a row are free from ${LOWEST} to ${LOWEST + BLOCKS * (SIZE + 1) - 1}.`);
}

async function keptIfUnused(block: Block): Promise<Block | undefined> {
  for (let port = block.first; port < block.first + SIZE; port++) {
    for (const host of ['127.0.0.1', '::1']) {
      const server = await listen(port, host);
      if (server === 'in use') return void giveUp(block);
      server?.close();
    }
  }
  return { ...block, checkedAt: performance.now() };
}

function giveUp({ first, guard }: Block): void {
  guard?.close();
  held.delete(first);
}

/** Undefined where nothing can listen, as on a machine with no loopback. Tasks must run there all the same. */
function listen(port: number, host: string): Promise<net.Server | 'in use' | undefined> {
  return new Promise((resolve) => {
    const server = net.createServer((socket) => socket.destroy()).unref();
    server.on('error', (error) => resolve(hasCode(error, 'EADDRINUSE') ? 'in use' : undefined));
    server.listen({ port, host, exclusive: true }, () => resolve(server));
  });
}
