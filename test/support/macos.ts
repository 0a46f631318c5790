// A preload that makes intray take the path that it takes on macOS.

/** Any look at /proc fails. The two programs that only macOS has are answered here. */
export const AS_MACOS = `
const [fs, processes] = [require('node:fs'), require('node:child_process')];
Object.defineProperty(process, 'platform', { value: 'darwin' });
const intercept = (module, name, answer) => {
  const real = module[name];
  module[name] = (first, ...rest) => answer(String(first)) ?? real(first, ...rest);
};
intercept(processes, 'spawnSync', (program) => (program === 'sysctl' ? { stdout: 'BOOT-UUID\\n' } : undefined));
intercept(processes, 'execFileSync', (program) => (program === '/sbin/mount' ? '/dev/disk3 on / (apfs, local)' : undefined));
const { spawn } = processes;
processes.spawn = (program, args, options) => spawn(program, args.map((arg) => arg.replace('/proc/self', '/none')), options);
for (const name of ['readFileSync', 'readdirSync', 'readlinkSync'])
  intercept(fs, name, (file) => (/^\\/proc\\b/.test(file) ? fs.statSync('/no/such/file') : undefined));`;
