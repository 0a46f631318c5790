// A GlusterFS server and its clients on one machine. Each has network, mount and pid namespaces of its own, joined
// only to the server's, and everything in one ends with its first process.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { intrayBin, type Started, start, temporaryDirectory, until } from '../../support/office.js';

const PATH = `${path.dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`;
const faketime = fs
  .readdirSync('/usr/lib')
  .map((directory) => `/usr/lib/${directory}/faketime/libfaketimeMT.so.1`)
  .find((file) => fs.existsSync(file));

/** What keeps these tests from running here, if anything does. */
export function obstacle() {
  const works = (script: string) => spawnSync('sh', ['-c', script], { env: { PATH } }).status === 0;
  if (process.platform !== 'linux' || process.getuid?.() !== 0) return 'needs root on Linux';
  if (!faketime || !works('command -v glusterd && command -v glusterfs && command -v ip'))
    return 'needs the packages glusterfs-server, glusterfs-client, iproute2 and faketime';
  if (!works('test -c /dev/fuse && unshare --net --mount --pid --fork true')) return 'needs FUSE and namespaces';
  return undefined;
}

class Machine {
  private first!: Started;
  /** Of its first process, as seen from outside. */
  pid = 0;
  wasKilled = false;
  env: Record<string, string> = { PATH };

  constructor(readonly name: string) {}

  async boot(scratch: string) {
    const setUp = `
      for place in /run /dev/shm /var/lib/glusterd /var/log/glusterfs; do mkdir -p $place; mount -t tmpfs none $place; done
      cat /proc/sys/kernel/random/uuid >/run/boot_id; mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
      echo 'hosts: files' >/run/nsswitch; mount --bind /run/nsswitch /etc/nsswitch.conf
      printf '127.0.0.1 localhost\\n10.77.0.1 server\\n' >/run/hosts; mount --bind /run/hosts /etc/hosts
      hostname ${this.name}; ip link set lo up; echo booted
      while :; do sleep 1; done`;
    const namespaces = ['--net', '--mount', '--uts', '--pid', '--fork', '--mount-proc', '--kill-child'];
    const unshare = ['setpriv', '--pdeathsig', 'KILL', 'unshare', ...namespaces];
    this.first = start([...unshare, 'sh', '-ec', setUp], { env: this.env, cwd: scratch });
    await until(() => this.first.output().includes('booted') || this.first.child.exitCode !== null);
    expect(this.first.output()).toBe('booted\n');
    this.pid = Number(fs.readFileSync(`/proc/${this.first.pid}/task/${this.first.pid}/children`, 'utf8'));
  }

  start(argv: string[]) {
    const enter = ['nsenter', '--target', String(this.pid), '--net', '--mount', '--uts', '--pid'];
    // Set only inside, since libfaketime leaves files in /dev/shm.
    const variables = Object.entries(this.env).map(([name, value]) => `${name}=${value}`);
    return start([...enter, 'env', ...variables, ...argv], { env: { PATH } });
  }

  /** Runs a script that must succeed, and gives its output. */
  async sh(script: string) {
    const { code, stdout, stderr } = await this.start(['sh', '-ec', script]).ended;
    expect(code, `${this.name}: ${script}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  /** Every process dies at once, the filesystem's client too. */
  kill() {
    this.wasKilled = true;
    process.kill(this.pid, 'SIGKILL');
  }
}

export class Host extends Machine {
  async intray(...args: string[]) {
    const { code, stdout, stderr } = await this.startIntray(...args).ended;
    expect(code, `${this.name}: intray ${args.join(' ')}\n${stderr}`).toBe(0);
    return stdout.trim();
  }

  startIntray(...args: string[]) {
    return this.start([process.execPath, intrayBin, ...args]);
  }

  async up(...args: string[]) {
    const daemon = this.startIntray('up', ...args);
    // These hooks run last first, so this one sees the daemon before the test's end kills it.
    onTestFinished(({ task }) => {
      const hasDied = !this.wasKilled && !isRunning(daemon);
      const story = this.storyOf(daemon);
      if (hasDied) throw new Error(story);
      if (task.result?.state === 'fail') console.log(story);
    });
    await until(() => daemon.output().includes('Up in') || !isRunning(daemon));
    expect(isRunning(daemon), daemon.output()).toBe(true);
    return daemon;
  }

  /** nsenter passes on its child's exit code, or dies of the same signal. */
  private storyOf({ child, output }: Started) {
    const fate = child.signalCode ?? (child.exitCode === null ? 'running' : `exit code ${child.exitCode}`);
    return `The daemon on ${this.name} (clock ${this.env.FAKETIME ?? '+0'} s): ${fate}. Its stdout and stderr:\n${output()}`;
  }
}

export function isRunning({ child }: Started) {
  return child.exitCode === null && child.signalCode === null;
}

export class Cluster {
  /** Outside the volume, and the same directory for every host. */
  readonly scratch = temporaryDirectory();
  /** Where each host mounts the volume. */
  readonly mount = path.join(this.scratch, 'office');
  /** The server's own copy of the volume: the truth, with no cache in the way. Only ever read it. */
  readonly brick = path.join(this.scratch, 'brick');
  private readonly server = new Machine('server');
  private hosts = 0;

  async boot(options: string[] = []) {
    fs.mkdirSync(this.mount);
    await this.server.boot(this.scratch);
    await this.server.sh(`
      ip link add lan type bridge; ip address add 10.77.0.1/24 dev lan; ip link set lan up
      glusterd </dev/null >/dev/null 2>&1
      gluster --mode=script volume create office server:${this.brick} force
      ${options.map((option) => `gluster --mode=script volume set office ${option}`).join('\n')}
      gluster --mode=script volume start office`);
    return this;
  }

  /** `clock` is how many seconds it is ahead. GlusterFS stamps files by the client's clock, so that is set too. */
  async host(name: string, clock = 0) {
    const host = new Host(name);
    await host.boot(this.scratch);
    const pair = `name ${name} netns ${this.server.pid} type veth peer name eth0 netns ${host.pid}`;
    execFileSync('ip', ['link', 'add', ...pair.split(' ')], { env: { PATH } });
    await this.server.sh(`ip link set dev ${name} master lan up`);
    await host.sh(`ip address add 10.77.0.${10 + this.hosts++}/24 dev eth0; ip link set eth0 up`);
    Object.assign(host.env, { INTRAY_OFFICE: this.mount, HOST: name, SCRATCH: this.scratch });
    if (clock !== 0) {
      const FAKETIME = `${clock > 0 ? '+' : ''}${clock}`;
      const onlyTheWallClock = { DONT_FAKE_MONOTONIC: '1', NO_FAKE_STAT: '1', FAKE_UTIME: '0' };
      Object.assign(host.env, { LD_PRELOAD: faketime, FAKETIME, ...onlyTheWallClock });
    }
    // What `mount -t glusterfs` runs, but `mount` would drop LD_PRELOAD.
    await host.sh(`glusterfs --volfile-server=server --volfile-id=office ${this.mount}; ls ${this.mount}`);
    return host;
  }

  /** Packets vanish and nobody is told, so the host's filesystem calls hang. */
  cutOff(host: Host) {
    return this.server.sh(`ip link set dev ${host.name} nomaster`);
  }

  reconnect(host: Host) {
    return this.server.sh(`ip link set dev ${host.name} master lan`);
  }
}
