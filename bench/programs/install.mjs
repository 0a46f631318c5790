// node install.mjs LOG [OPTION...]: a real `npm ci`, with the caller's registry and cache. It adds a line to LOG.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const env = JSON.parse(process.env.BENCH_CALLER_ENV);
execFileSync('npm', ['ci', '--include=dev', ...process.argv.slice(3)], { env, stdio: 'inherit' });
fs.appendFileSync(process.argv[2], `${process.cwd()}\n`);
