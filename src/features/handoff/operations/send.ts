import * as v from 'valibot';
import { anyone, described, operation, words } from '../../../ops/base/operation.js';
import { BODY_FILE, withTextFromFile } from '../../../ops/base/text-option.js';
import { say } from '../../../sys/terminal.js';
import { DEPENDENCY_POLICIES } from '../../../task/header.js';
import { resolverFor } from '../assess.js';
import { callersRepo, originOf } from '../origin.js';
import { referenceFrom } from '../paths.js';
import { CLASSES } from '../request.js';
import { type SentRequest, send } from '../send.js';
import { readStored } from '../stored.js';

const several = (description: string): v.OptionalSchema<v.GenericSchema<string[]>, undefined> =>
  v.optional(described(v.array(words(description)), description));

export const handoffSend = operation({
  name: 'handoff_send',
  summary: 'Leave a request for the repositories that depend on this one. Send one on landing any change of behaviour',
  input: v.strictObject({
    title: words('one line that says what changed'),
    body: v.optional(words('why, what the receiver should do, and how to tell that it is done, as Markdown')),
    from: v.optional(words('the repository that changed (default: the one that you are in)')),
    to: several('a repository that depends on it (default: every one)'),
    class: v.optional(
      described(
        v.picklist(CLASSES),
        'mechanical is a version, a pin or a deterministic rerun; substantive waits for a person',
      ),
      'substantive',
    ),
    commit: v.optional(words('the commit that made the change (default: HEAD)')),
    release: v.optional(words('the version that has the change, if it is a release')),
    slug: v.optional(words('the last part of its id (default: from the title)')),
    depends_on: several('address or id of a request that must be done first'),
    on_dependency_rejected: v.optional(
      described(v.picklist(DEPENDENCY_POLICIES), 'what to do if one of those is not'),
      'ask',
    ),
    supersedes: several('id of a request that this one corrects'),
    apply: several("a command that makes the change (default: the receiver's own)"),
    verify: several("a command that must pass, besides the receiver's own"),
  }),
  allowed: anyone,
  async run(context, input): Promise<SentRequest[]> {
    const { workplace, by, say } = context;
    const { title, body, slug, to = [], depends_on = [], supersedes = [], apply = [], verify = [] } = input;
    const from = await callersRepo(context, input.from, 'from');
    const origin = await originOf(context, from, input);
    const terms = {
      class: input.class,
      depends_on_items: depends_on,
      on_dependency_rejected: input.on_dependency_rejected,
    };
    const sent = await send(
      workplace,
      { ...origin, ...terms, from, to, title, body, slug, supersedes, apply, verify },
      by,
    );
    const resolve = resolverFor(depends_on.length > 0 ? readStored(workplace) : []);
    for (const typed of depends_on.filter((reference) => resolve(referenceFrom(reference), '').length === 0)) {
      say(`There is no request ${typed} yet. This one is blocked until there is.`);
    }
    return sent;
  },
  cli: {
    args: ['title'],
    options: BODY_FILE,
    prepare: (values) => withTextFromFile(values, 'body', 'body_file'),
    examples: [
      'intray handoff send "The mean now skips missing values" --body-file why.md',
      'intray handoff send "Rerun on 1.4.0" --from library --release 1.4.0 --class mechanical',
      'intray handoff send "図を更新する" --from analysis --to paper --depends-on analysis/library-1.4.0-rerun-on-1.4.0',
    ],
    print(all, page) {
      for (const { address, sent } of all) {
        if (!sent) say(`${address} had been sent already.`);
        page.line(address);
      }
    },
  },
});
