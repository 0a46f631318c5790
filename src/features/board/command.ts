import type { Duty } from '../../daemon/scheduler.js';
import type { Values } from '../../ops/base/feature.js';
import type { Command } from '../../ops/base/manifest.js';
import { Refusal, UsageError } from '../../sys/errors.js';
import { printJson, say, write } from '../../sys/terminal.js';
import type { Board, Served } from './server.js';

export const board: Command = {
  summary: 'Serve a live web page: what needs you, what is happening, and what it cost',
  examples: ['intray board', 'intray board --port 8080', 'intray up --board'],
  configure(board) {
    board
      .option('--port <n>', 'the port (default: 4680, or the next that is free)')
      .option('--host <address>', 'the address to listen on (default: 127.0.0.1, this machine only)')
      .option('--allow-host <names>', 'further host names to answer to, such as that of a proxy; commas between them');
  },

  async run({ workplace, features, actor }, values) {
    if (actor.kind === 'run') throw new Refusal('A run may not open the board.');
    const stopped = new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
    });
    const board = await open({ workplace, features }, values);
    if (values.json) printJson({ url: board.url });
    else write(1, `${board.url}\n`);
    say(`That is the board of ${workplace.layout.root}. Whoever has the link can act as you. Ctrl-C closes it.`);
    await stopped;
    await board.close();
    return 0;
  },
};

export async function boardDuty(served: Served, values: Values): Promise<Duty> {
  const board = await open(served, values);
  // Not through the daemon's log, which lies in the office, where runs would read the token.
  say(`The board is at ${board.url}`);
  return { name: 'board', run: async () => {}, stop: () => board.close() };
}

async function open(served: Served, values: Values): Promise<Board> {
  const { port, host, allow_host = '' } = values as Record<string, string | undefined>;
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 2 ** 16))
    throw new UsageError(`The board's port is "${port}". It must be a number up to 65535, or 0 for any that is free.`);
  const { serveBoard } = await import('./server.js');
  const board = await serveBoard(served, {
    port: port === undefined ? undefined : Number(port),
    // Node would take an empty host to mean every address.
    host: host?.trim() || undefined,
    names: allow_host.split(/[\s,]+/).filter(Boolean),
  });
  if (!board.isLoopback) say('Other machines can reach the board, and it is not encrypted. An SSH tunnel is safer.');
  return board;
}
