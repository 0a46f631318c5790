import { run } from 'graphile-worker';
import { serve } from '../../programs/worker.mjs';

await serve(({ connectionString, concurrency }, handle) =>
  run({
    taskList: { bench: (_payload, { job }) => handle(job.id) },
    crontab: '',
    preset: { worker: { connectionString, concurrentJobs: concurrency, maxPoolSize: concurrency + 2 } },
  }),
);
