// A preload that lists a program's filesystem calls under one folder, and its calls of git, or makes one of them go wrong.
// A call is named by what it does and to which kind of file, so that the name holds from run to run.
const childProcess = require('node:child_process');
const fs = require('node:fs');

const plan = JSON.parse(process.env.FAULT_PLAN);
const { appendFileSync } = fs;
const WRITES = 'appendFile fchmod fsync futimes mkdir rename rmdir symlink unlink utimes writeFile'.split(' ');
const READS = ['lstat', 'readFile', 'readdir', 'stat'];
// Many files alike, of which the first stands for all: the disk guard's reserve, and the links and deletions in a
// preflight's scratch tree, which has a link for every file in / and /tmp.
const ALIKE = /\/reserve\/|\/tree\/\*/;
const GIT_READS =
  /^(cat-file|check-\S+|config|diff\S*|for-each-ref|log|ls-\S+|merge-base|rev-\S+|show\S*|status|symbolic-ref|var|worktree)$/;
const pathsByDescriptor = new Map();
const counts = new Map();
let nested = false;

if (process.argv[2] === plan.command) {
  delete process.env.NODE_OPTIONS;
  for (const name of [...WRITES, ...READS, 'open']) intercept(name);
  interceptAsyncSync();
  interceptAsyncListing();
  interceptGit();
}

function intercept(name) {
  const real = fs[`${name}Sync`];
  fs[`${name}Sync`] = (...args) => {
    if (nested) return real(...args);
    nested = true;
    try {
      const fault = faultAt(name, args);
      // A write that fails has often got half way.
      if (fault?.startsWith('E') && /^(write|append)File$/.test(name)) real(args[0], firstHalf(args[1]));
      strike(fault, 'before', name);
      try {
        const result = real(...args);
        if (name === 'open') pathsByDescriptor.set(result, String(args[0]));
        return result;
      } finally {
        strike(fault, 'after', name);
      }
    } finally {
      nested = false;
    }
  };
}

function interceptAsyncSync() {
  const real = fs.fsync;
  fs.fsync = (descriptor, done) => {
    nested = true;
    const fault = faultAt('fsync', [descriptor]);
    nested = false;
    try {
      strike(fault, 'before', 'fsync');
    } catch (error) {
      return setImmediate(done, error);
    }
    real(descriptor, (error) => {
      strike(fault, 'after', 'fsync');
      done(error);
    });
  };
}

function interceptAsyncListing() {
  const real = fs.promises.readdir;
  fs.promises.readdir = async (...args) => {
    nested = true;
    const fault = faultAt('readdir', args);
    nested = false;
    strike(fault, 'before', 'readdir');
    return real(...args);
  };
}

function interceptGit() {
  const real = childProcess.spawn;
  childProcess.spawn = (program, args, options) => {
    const words = [program, ...(args ?? [])];
    const start = words.findIndex((word, index) => word === '-C' && words[index - 1] === 'git');
    if (start < 0) return real(program, args, options);
    const [directory, ...rest] = words.slice(start + 1);
    const verb = rest.find((word, index) => !word.startsWith('-') && rest[index - 1] !== '-c');
    nested = true;
    const fault = faultOf('git', `git ${verb} ${kindOf(directory)}`, [directory], !GIT_READS.test(verb));
    nested = false;
    strike(fault, 'before', 'git');
    return real(program, args, options).once('exit', () => strike(fault, 'after', 'git'));
  };
}

function faultAt(name, args) {
  // Naming a call is slow, and most cannot be the one.
  if (plan.point !== undefined && !plan.point.startsWith(`${name} `)) return undefined;
  const files = name === 'symlink' ? [args[1]] : args.slice(0, name === 'rename' ? 2 : 1);
  const paths = files.map((file) => pathsByDescriptor.get(file) ?? String(file));
  // Listing /proc is how a run's stray processes are found.
  if (!paths[0].startsWith(`${plan.root}/`) && paths[0] !== '/proc') return undefined;
  const writes = WRITES.includes(name) || (name === 'open' && /[wa]/.test(args[1]));
  // Reads recur with every look, so each counts once for each place in the code that makes it.
  const call = [name, ...paths.map((file) => kindOf(file, name)), ...(writes ? [] : ['in', callers()])].join(' ');
  return faultOf(name, call, paths, writes);
}

function faultOf(name, call, paths, writes) {
  counts.set(call, (counts.get(call) ?? 0) + 1);
  if ((!writes || ALIKE.test(call)) && counts.get(call) > 1) return undefined;
  const point = `${call} #${counts.get(call)}`;
  if (plan.point !== undefined && plan.point !== point) return undefined;
  if (plan.point !== undefined && fs.existsSync(plan.log)) return undefined;
  appendFileSync(plan.log, `${JSON.stringify({ point, name, paths, writes, pid: process.pid })}\n`);
  return plan.fault;
}

function strike(fault, moment, syscall) {
  if (fault === `kill ${moment}`) process.kill(process.pid, 'SIGKILL');
  if (moment === 'after') return;
  if (fault === 'false death') process.kill(process.pid, 'SIGSTOP');
  if (fault?.startsWith('E'))
    throw Object.assign(new Error(`${fault}: injected, ${syscall}`), { code: fault, syscall });
}

function kindOf(file, name) {
  return file
    .replace(/\/tree\/.*/, (inner) => (/^(symlink|unlink|rmdir|readdir|lstat)$/.test(name) ? '/tree/*' : inner))
    .replace(`${plan.root}/`, '')
    .replaceAll(/(-earlier\w-[\da-f]{4}|\/\.index)\.\w{4}\b/g, '$1.TOKEN')
    .replace(/@[\w-]+\.(\w+)\.(.)\w+\.md$/, '@DESK.$1.$2.md')
    .replaceAll(/\d{4}-\d\d-\d\d(-\d{6}(-[a-z0-9]+)?|T\w+-\w+)?/g, 'ID')
    .replaceAll(/\b\d+-[a-z0-9]{6,}\b/g, 'DESK')
    .replace(/\/[re][a-z0-9]{9}\.pid$/, '/TAKE.pid')
    .replace(/_set-aside\/[^/]+/, '_set-aside/TASK')
    .replace(/runs\/[re][a-z0-9]{9}\b/, 'runs/TAKE')
    .replace(/(\.[a-z0-9]{10})(\.tmp)?$/, '.TMP')
    .replaceAll(/\b[0-9a-f]{7,}\b|\d+/g, 'N');
}

function callers() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 17;
  const names = [...new Error().stack.matchAll(/at (?!async )(?:Object\.)?([\w.$]+) \(.*\/dist\//g)].map(
    ([, name]) => name,
  );
  Error.stackTraceLimit = limit;
  return names
    .filter(
      (name) =>
        !/^(FileCache\.get|tolerating|unlessGone|freshStats|isReallyFound|stat|exists|list|read(Bytes|Text|FromServer|Content|InZone))$/.test(
          name,
        ),
    )
    .slice(0, 3)
    .join('<');
}

function firstHalf(content) {
  const bytes = Buffer.from(content);
  return bytes.subarray(0, bytes.length >> 1);
}
