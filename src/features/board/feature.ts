import type { Feature } from '../../ops/base/feature.js';

export const board: Feature = {
  commands: { Looking: { board: () => import('./command.js') } },
  upOptions: {
    '--board': 'also serve the board',
    '--board-port <n>': 'as --port of "intray board"',
    '--board-host <address>': 'as --host of "intray board"',
    '--board-allow-host <names>': 'as --allow-host of "intray board"',
  },
  duties: (values) => async (daemon) => {
    const typed = { port: values.board_port, host: values.board_host, allow_host: values.board_allow_host };
    if (!values.board && Object.values(typed).every((value) => value === undefined)) return [];
    return [await (await import('./command.js')).boardDuty(daemon.workplace, typed)];
  },
};
