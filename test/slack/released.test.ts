import { expect, onTestFinished, test } from 'vitest';
import { releasedOffice, slackMessages } from '../released/office.js';
import { temporaryDirectory, until } from '../support/office.js';
import { FakeSlack } from './fake-slack.js';

test("the released version's threads go on, what it could not post is posted, and nothing is said twice", async () => {
  const [office, slack] = [releasedOffice(), await new FakeSlack().listen()];
  onTestFinished(() => slack.close());
  office.env = { ...slack.env, HOME: temporaryDirectory() };
  slack.messages.push(...slackMessages());
  const [over, open] = ['door', 'fence'].map((word) => slack.messages.find(({ text }) => text.includes(word)));
  // Written while the office is off. The killed daemon still has the lease on the connection.
  slack.reply(open, 'Blue');

  await office.up();
  await until(() => office.text('archive', 'paint-the-fence') && office.text('archive', 'ship-it'));
  const unposted = ['Paint the wall', 'Send the invoice'];
  await until(() => unposted.every((title) => slack.posts(title).length > 0));

  for (const title of unposted) expect(slack.posts(title)).toHaveLength(1);
  expect(slack.posts('Painted blue', open)).toHaveLength(1);
  expect(slack.posts('❓', open)).toHaveLength(1);
  expect(slack.posts('', over)).toHaveLength(1);
  const requests = await office.json('ls', '--all', '--role', 'orchestrator');
  expect(requests.map(({ title }) => title).sort()).toEqual(['Paint the door Blue', 'Paint the fence']);
});
