// The image under a mounted ext4 holds only what has reached the disk, so a copy of it is what a power cut leaves.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { recover } from '../../src/engine/recover.js';
import { Workplace } from '../../src/engine/workplace.js';
import { DEAD_AFTER_SILENCE_MS, DeskMonitor } from '../../src/queue/desks.js';
import { drainHere, figures, seed, tasksIn } from '../reliability/inspect.js';
import { intrayBin, start, TestOffice, temporaryDirectory, until } from '../support/office.js';

const CUTS = 20;
const ROLES = {
  person: {},
  worker: { script: 'echo "Result $$"', concurrency: 3, attempts: 100 },
  pm: {
    delegates_to: ['worker'],
    attempts: 100,
    script: '[ "$INTRAY_ROUND" = 1 ] && exec intray delegate worker part; echo "Result $$"',
  },
};

const sh = (script: string, ...args: string[]) => execFileSync('sh', ['-ec', script, 'sh', ...args], { stdio: 'pipe' });

test('every acknowledged task and result survives a power cut', async ({ skip }) => {
  skip(process.platform !== 'linux' || process.getuid() !== 0, 'mounting an ext4 image needs Linux and root');
  skip(spawnSync('mkfs.ext4', ['-V']).status !== 0, 'mkfs.ext4 is missing (package e2fsprogs)');
  skip(spawnSync('losetup', ['--find']).status !== 0, 'there is no free loop device');
  const folder = temporaryDirectory();
  const [image, disk] = [`${folder}/image`, `${folder}/disk`];
  const root = `${disk}/office`;
  // The journal is committed only when a sync asks for it.
  const mount = () => sh('mount -o loop,commit=600 "$1" "$2"', image, disk);
  sh(
    'mkdir "$2"; truncate -s 2G "$1"; mkfs.ext4 -q -J size=16 -E lazy_itable_init=0,lazy_journal_init=0 "$1"',
    image,
    disk,
  );
  mount();
  onTestFinished(() => void spawnSync('umount', ['--lazy', disk]));
  sh('cp -R "$1" "$2"; sync -f "$2"', new TestOffice(ROLES).root, root);
  const acknowledged: { kind: string; id: string; text: string }[] = [];

  for (const delay of fc.sample(fc.noBias(fc.nat(1500)), { seed, numRuns: CUTS })) {
    const env = { INTRAY_OFFICE: root };
    const daemon = start([process.execPath, intrayBin, 'up'], { env });
    const customer = start([process.execPath, `${import.meta.dirname}/customer.mjs`], { env });
    await until(() => daemon.output().includes('succeeded') || customer.child.exitCode !== null);
    await sleep(delay);
    for (const { child } of [customer, daemon]) child.kill('SIGKILL');
    const [{ stdout, stderr }] = await Promise.all([customer.ended, daemon.ended]);
    expect(stderr).toBe('');
    acknowledged.push(...stdout.match(/.+\n/g).map((line) => JSON.parse(line)));
    fs.writeFileSync(`${disk}/unsynced`, 'Lost');
    sh('cp --sparse=always "$1" "$1.cut"; umount --lazy "$2"; mv "$1.cut" "$1"', image, disk);
    mount();
    expect(
      fs.existsSync(`${disk}/unsynced`) && fs.readFileSync(`${disk}/unsynced`, 'utf8'),
      'The cut cut nothing.',
    ).not.toBe('Lost');

    const lost = () => {
      const tasks = tasksIn(root);
      const texts = new Map(tasks.map(({ keys, text }) => [keys.id, text]));
      expect(texts.size, 'A task is there twice, or not whole.').toBe(tasks.length);
      return acknowledged.filter(({ id, text }) => !texts.get(id)?.includes(text));
    };
    expect(lost(), 'Acknowledged, and lost.').toEqual([]);
    await recoverAsAfterReboot(root);
    await drainHere(root);
    expect(lost(), 'Acknowledged, and lost.').toEqual([]);
    const tasks = tasksIn(root);
    expect(tasks.filter(({ keys }) => keys.assignee !== 'person' && keys.outcome !== 'succeeded')).toEqual([]);
    expect(
      tasks.filter(({ keys, text }) => keys.assignee === 'worker' && text.match(/Result \d+/g).length !== 1),
    ).toEqual([]);
    const titled = (title: string) => tasks.filter(({ keys }) => keys.title === title);
    expect(
      titled('part')
        .map(({ keys }) => keys.parent)
        .sort(),
    ).toEqual(
      titled('pm')
        .map(({ keys }) => keys.id)
        .sort(),
    );
  }
  const counts = ['task', 'amendment', 'result'].map(
    (name) => `${acknowledged.filter(({ kind }) => kind === name).length} ${name}s`,
  );
  figures(`power cut: ${CUTS} cuts; ${counts.join(', ')} acknowledged; none lost`);
});

/** A desk whose identity the cut has emptied is dead only after a long silence, which this skips. */
async function recoverAsAfterReboot(root: string) {
  const workplace = new Workplace(root);
  let now = 0;
  const monitor = new DeskMonitor(workplace.layout, () => now);
  for (let look = 0; look < 2; look++, now += DEAD_AFTER_SILENCE_MS) await recover(workplace, monitor);
  workplace.close();
}
