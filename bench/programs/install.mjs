// node install.mjs LOG: a real `npm ci`, with the caller's registry and cache. It adds a line to LOG.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const env = JSON.parse(process.env.BENCH_CALLER_ENV);
const options = ['--ignore-scripts', '--include=dev', '--prefer-offline', '--no-audit', '--no-fund'];
execFileSync('npm', ['ci', ...options], { env, stdio: 'inherit' });
fs.appendFileSync(process.argv[2], `${process.cwd()}\n`);
