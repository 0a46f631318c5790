// One message in each request's thread shows its tree, and is edited in place.
import { treeOf } from '../../../ops/base/views.js';
import { isGood } from '../../../queue/entry.js';
import { type Locator, locator } from '../../../queue/locate.js';
import { digest } from '../../../sys/random.js';
import { codeOf } from '../api.js';
import type { Line } from '../line.js';
import type { Errand } from '../loop.js';
import { taskNamed } from '../tasks.js';
import { phrases } from '../text/phrases.js';
import { inert, split } from '../text/to-slack.js';
import { treeText } from '../text/views.js';
import { nameOf, type Thread, type ThreadPlace } from '../threads.js';
import { post } from './post.js';
import { postReport } from './reports.js';

export function progressErrands(line: Line): Errand[] {
  const locate = locator(line.workplace.queue);
  return line.threads
    .all()
    .filter(({ progress }) => progress && !progress.final)
    .map((thread) => ({ key: nameOf(thread), run: () => showProgress(line, thread, locate) }));
}

async function showProgress(line: Line, place: ThreadPlace, locate: Locator): Promise<void> {
  const thread = line.threads.find(place);
  if (!thread?.request || !thread.progress) return;
  const { request, language, progress } = thread;
  const save = (change: Thread['progress']): Promise<void> =>
    line.threads.update(place, (now) => (now.request === request ? { progress: { ...now.progress, ...change } } : {}));
  const entry = locate(request).found.find(isGood) ?? (await taskNamed(line, request));
  if (!entry) return;
  const [text = ''] = split(treeText(treeOf(line.workplace, entry, locate), phrases[language]), 1).pieces;
  const shown = digest(text);

  if (progress.ts && progress.shown !== shown) {
    const markdown_text = inert(line.api.withoutTokens(text));
    // A message that Slack will not change, perhaps because it was deleted, is not worth more tries.
    await line.api.call('chat.update', { channel: place.channel, ts: progress.ts, markdown_text }).catch((error) => {
      if (codeOf(error) === undefined) throw error;
    });
    await save({ shown });
  } else if (!progress.ts && !entry.task.outcome) {
    await post(line, { key: `progress.${request}`, to: place, text, language }, ({ ts, wasFound }) =>
      save({ ts, shown: wasFound ? undefined : shown }),
    );
    line.wake('progress');
  }
  if (entry.state !== 'archive') return;
  // `intray report` has filed it, but the person who asked here is still owed the report.
  if (line.threads.find(place)?.reported?.request !== request) await postReport(line, entry);
  await save({ final: true });
}
