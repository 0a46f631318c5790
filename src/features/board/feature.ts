// The board: a live web page of the office.
import type { Manifest } from '../../ops/base/manifest.js';

export const board = {
  operations: {
    overview: () => import('./operations/overview.js'),
    search: () => import('./operations/search.js'),
    timeline: () => import('./operations/timeline.js'),
  },
  commands: { Looking: { board: () => import('./command.js') } },
  upOptions: {
    '--board': 'also serve the board',
    '--board-port <n>': 'as --port of "intray board"',
    '--board-host <address>': 'as --host of "intray board"',
    '--board-allow-host <names>': 'as --allow-host of "intray board"',
  },
  async duties({ workplace }, { up = {}, features }) {
    const typed = { port: up.board_port, host: up.board_host, allow_host: up.board_allow_host };
    if (!up.board && Object.values(typed).every((value) => value === undefined)) return [];
    return [await (await import('./command.js')).boardDuty({ workplace, features }, typed)];
  },
} satisfies Manifest;
