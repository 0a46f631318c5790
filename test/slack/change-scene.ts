// An office with a repository and Slack. The orchestrator's work is in `first` and `again`, as for `Scene.ask`.
import { command, Scene } from '../changes/scene.js';
import { type RoleSpec, until } from '../support/office.js';
import type { Json } from './fake-slack.js';
import { sceneIn } from './scene.js';

export async function changeScene(settings: object = {}, roles: Record<string, RoleSpec> = {}) {
  const orchestrator = command(
    `if grep -q '^## Amendment' "$INTRAY_TASK_FILE"; then . "$INTRAY_OFFICE/again"; else . "$INTRAY_OFFICE/first"; fi`,
    { repo: 'app' },
  );
  const repo = new Scene(settings, { orchestrator, ...roles });
  const scene = await sceneIn(repo.office);
  const offers = (thread?: Json) => scene.slack.posts('', thread).filter(({ text }) => /^(🔀|⚠️ \*\*)/u.test(text));
  return {
    ...scene,
    repo,
    offers,
    /** Waits for that message with buttons, counting from 1, and gives it as it then reads. */
    offer: async (count: number, thread?: Json) => structuredClone(await until(() => offers(thread)[count - 1])),
    ask(text: string, first: string, again = 'true') {
      repo.office.write('first', first);
      repo.office.write('again', again);
      return scene.slack.mention(text);
    },
  };
}
