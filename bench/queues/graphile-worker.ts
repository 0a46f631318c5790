// graphile-worker on a Postgres with its default, durable commits, over a Unix socket.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { Bench } from '../case.js';
import { run } from '../harness/processes.js';
import { condaProgram, peerFolder } from '../peers/install.js';
import { serverFolder, socketFolder, unprivileged } from '../peers/unprivileged.js';
import { payloadFor, type System, startWorker } from './queue.js';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

export const graphileWorker: System = {
  name: 'graphile-worker',
  async open(bench, work) {
    const program = path.join(peerFolder(bench, 'graphile-worker'), 'worker.mjs');
    const connectionString = await startPostgres(bench);
    const utils = await createRequire(program)('graphile-worker').makeWorkerUtils({ connectionString });
    bench.defer(() => utils.release());
    await utils.migrate();
    let added = 0;
    return {
      async add(number) {
        added++;
        return (await utils.addJob('bench', payloadFor(number))).id;
      },
      async addMany(tasks) {
        added += tasks;
        const jobs = Array.from({ length: tasks }, (_, index) => ({
          identifier: 'bench',
          payload: payloadFor(index + 1),
        }));
        return (await utils.addJobs(jobs)).map((job: { id: string }) => job.id);
      },
      worker: () => startWorker(bench, program, { ...work, connectionString }, { env: { NO_LOG_SUCCESS: '1' } }),
      // A job is deleted when it succeeds, and only then.
      async finished() {
        const { rows } = await utils.withPgClient((client: { query(sql: string): unknown }) =>
          client.query('select count(*) from graphile_worker.jobs'),
        );
        return added - Number(rows[0].count);
      },
    };
  },
};

async function startPostgres(bench: Bench): Promise<string> {
  const versions = fs.existsSync(DEBIAN_POSTGRES) ? fs.readdirSync(DEBIAN_POSTGRES) : [];
  const debian = versions.map((version) => path.join(DEBIAN_POSTGRES, version, 'bin'));
  const postgres = fs.realpathSync(condaProgram('postgres', 'postgresql', debian));
  const [cwd, sockets] = [await serverFolder(bench), socketFolder(bench)];
  const initdb = path.join(path.dirname(postgres), 'initdb');
  await run([...unprivileged, initdb, '-D', 'data', '-U', 'bench', '-A', 'trust', '-E', 'UTF8', '--no-sync'], { cwd });
  await run(['sync', '-f', cwd]);
  const argv = [...unprivileged, postgres, '-D', 'data', '-k', sockets, '-c', 'listen_addresses='];
  // SIGTERM lets clients that are closing finish; SIGINT would raise an error in them.
  await bench.start(argv, { cwd, stopWith: 'SIGTERM' }).prints(/ready to accept connections/);
  return `postgres://bench@/postgres?host=${sockets}`;
}
