import { expect, test } from 'vitest';
import { command, commit } from '../changes/scene.js';
import { makeRepo } from '../runners/scene.js';
import { temporaryDirectory } from '../support/office.js';
import { changeScene } from './change-scene.js';
import { BOT } from './fake-slack.js';

const manager = (script: string, more: object) => command(`[ $INTRAY_ROUND != 1 ] || { ${script}; }`, more);
const next = '. "$INTRAY_OFFICE/first"';

test('through an orchestrator and a PM, a follow-up carries on the open change, and starts afresh once it is merged', async () => {
  const { slack, office, repo, connect, ask, offer, posted } = await changeScene(
    { merge: 'squash' },
    {
      orchestrator: manager(next, { delegates_to: ['pm', 'other'] }),
      // With one manager, code would route to it and the orchestrator would not run.
      other: manager('true', { delegates_to: ['dev'] }),
      pm: manager('intray delegate dev Part --body "$ . $INTRAY_OFFICE/part"', { repo: 'app', delegates_to: ['dev'] }),
    },
  );
  await connect();
  office.write('part', commit('a'));
  const thread = ask('Add a', 'intray delegate pm Plan');
  const first = await offer(1, thread);
  const followUp = (text: string, script: string, part: string) => {
    office.write('first', script);
    office.write('part', part);
    slack.reply(thread, `<@${BOT}> ${text}`);
  };
  followUp('Why that way', 'echo Because', '');
  await posted('Why that way · orchestrator · done', thread);
  followUp('Add b too', 'intray delegate pm Plan', `test -e a; ${commit('b')}`);
  expect((await offer(2, thread)).text).toContain('2 files');
  expect(await repo.states()).toEqual(['ready']);
  slack.click(first, 'discard');
  await offer(3, thread);
  slack.reply(thread, 'merge');
  await posted('Merged into', thread);

  followUp('And c', 'intray delegate pm Plan', `test -e b; ${commit('c')}`);
  expect((await offer(4, thread)).text).toContain('1 file');
  slack.reply(thread, 'discard');
  await posted('Discarded', thread);
  expect(repo.sh('git rev-list --count main')).toBe('2');
});

test('with two repositories the typed word is refused, and each has its own buttons', async () => {
  const orchestrator = manager(next, { delegates_to: ['dev'] });
  const { slack, office, repo, connect, ask, offer, posted } = await changeScene({}, { orchestrator });
  repo.configure({}, { site: { path: makeRepo(temporaryDirectory()) } });
  await connect();
  const thread = ask('Both', `for r in app site; do intray delegate dev $r --repo $r --body '$ echo 1 > x'; done`);
  const shown = [await offer(1, thread), await offer(2, thread)];
  slack.reply(thread, 'merge');
  await posted('Several changes', thread);
  slack.click(
    shown.find(({ text }) => text.includes('site/main')),
    'merge',
  );
  await posted('Merged into `site/main`', thread);
  expect(await office.json('changes')).toMatchObject([{ repo: 'app', state: 'ready' }]);
});
