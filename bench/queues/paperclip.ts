import { startPaperclip } from '../peers/paperclip.js';
import { payloadFor, type System } from './queue.js';

export const paperclip: System = {
  name: 'Paperclip',
  async open(bench, { concurrency, command }) {
    const { server, company, agents } = await startPaperclip(bench, concurrency, scriptAround(command));
    const issues = `/companies/${company}/issues`;
    async function add(number: number): Promise<string> {
      const { title, body: description } = payloadFor(number);
      const assigneeAgentId = agents[number % agents.length];
      return (await server.api('POST', issues, { title, description, status: 'todo', assigneeAgentId })).id;
    }
    return {
      add,
      async addMany(tasks) {
        const ids: string[] = [];
        while (ids.length < tasks) ids.push(await add(ids.length + 1));
        return ids;
      },
      worker: async () => ({ go: async () => {} }),
      finished: async () => (await server.api<unknown[]>('GET', `${issues}?status=done&limit=1000`)).length,
    };
  },
};

/**
 * A run must ask which issue it is for, and close it itself. Its start is the script's first line,
 * so `date` answers with that time, and Paperclip is not charged for the first call.
 */
function scriptAround(command: string): string {
  return `started=\${EPOCHREALTIME/./}000
date() { local format=\${1#+}; echo "\${format/'%s%N'/$started}"; }
api() {
  curl -sf -H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "X-Paperclip-Run-Id: $PAPERCLIP_RUN_ID" \\
    -H content-type:application/json "$PAPERCLIP_API_URL/api$1" "\${@:2}"
}
[[ $(api "/heartbeat-runs/$PAPERCLIP_RUN_ID") =~ \\"issueId\\":\\"([0-9a-f-]{36}) ]] || exit 1
INTRAY_TASK=\${BASH_REMATCH[1]}
${command}
api "/issues/$INTRAY_TASK" -o /dev/null -X PATCH -d '{"status":"done"}'`;
}
