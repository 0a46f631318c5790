// A scripted model on loopback. It streams Anthropic's Messages API and OpenAI's Chat Completions and Responses.
import http from 'node:http';
import type { AddressInfo } from 'node:net';

/** `preface` is text that comes before a tool call, in the same response. */
type Extras = { preface?: string; usage?: { in: number; out: number }; headers?: Record<string, string> };
export type Step = Extras &
  (
    | { text: string }
    | { shell: string }
    /** A tool of the MCP server called `intray`. */
    | { mcp: string; input?: object }
    /** A tool by the CLI's own name for it. */
    | { tool: string; input?: object }
    | { status: number; error?: object }
    | { hang: true }
  );

export type Api = 'messages' | 'chat/completions' | 'responses';
export type ModelRequest = { api: Api; headers: http.IncomingHttpHeaders; body: Record<string, unknown>; text: string };

/** Each request takes the next step, and the last repeats. A function chooses for itself, and may take its time. */
export type Script = Step[] | ((request: ModelRequest) => Step | Promise<Step>);

export type ModelServer = {
  url: string;
  /** The requests that offered tools. Others, such as those for a title, get a fixed answer. */
  requests: ModelRequest[];
  play(script: Script): void;
  close(): void;
};

export async function startModel(first: Script = [{ text: 'Done.' }]): Promise<ModelServer> {
  const requests: ModelRequest[] = [];
  let [script, played, answers] = [first, 0, 0];
  const server = http.createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => []);
    const text = Buffer.concat(chunks).toString();
    const api = /\/(messages|chat\/completions|responses)(\?|$)/.exec(incoming.url ?? '')?.[1] as Api | undefined;
    if (!api || !text) return refuse(response, { status: 404 });
    const request = { api, headers: incoming.headers, body: JSON.parse(text), text };
    let step: Step = { text: 'A title' };
    if (/"tools":\[\{/.test(text)) {
      requests.push(request);
      step = Array.isArray(script) ? (script[Math.min(played++, script.length - 1)] as Step) : await script(request);
    }
    if ('hang' in step) return;
    if ('status' in step) return refuse(response, step);
    response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
    const answer = { id: `${Date.now()}${answers++}`, model: request.body.model, usage: step.usage ?? USAGE };
    response.end(
      streams[api]({
        ...answer,
        ...('text' in step ? { text: step.text } : { call: callOf(step, api), text: step.preface }),
      }),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    play(next) {
      [script, played] = [next, 0];
    },
    close: () => void server.close().closeAllConnections(),
  };
}

/** What a step reports unless it says otherwise. */
export const USAGE = { in: 100, out: 20 };

function refuse(response: http.ServerResponse, { status, error, headers }: Extract<Step, { status: number }>): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error: error ?? { type: 'api_error', message: `Scripted ${status}` } }));
}

type Call = { name: string; namespace?: string; input?: object };
type Answer = { id: string; model: string; usage: typeof USAGE; text?: string; call?: Call };

function callOf(step: Extract<Step, { shell: string } | { mcp: string } | { tool: string }>, api: Api): Call {
  if ('tool' in step) return { name: step.tool, input: step.input };
  if ('shell' in step) {
    return {
      messages: { name: 'Bash', input: { command: step.shell } },
      'chat/completions': { name: 'bash', input: { command: step.shell, description: 'Scripted' } },
      responses: { name: 'exec_command', input: { cmd: step.shell, login: false, yield_time_ms: 30_000 } },
    }[api];
  }
  return {
    messages: { name: `mcp__intray__${step.mcp}`, input: step.input },
    'chat/completions': { name: `intray_${step.mcp}`, input: step.input },
    responses: { name: step.mcp, namespace: 'mcp__intray', input: step.input },
  }[api];
}

const event = (type: string, data: object = {}): string =>
  `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
const argumentsOf = (call: Call): string => JSON.stringify(call.input ?? {});

const streams: Record<Api, (answer: Answer) => string> = {
  messages({ id, model, usage, text, call }) {
    const counts = { input_tokens: usage.in, output_tokens: 1 };
    const said = { block: { type: 'text', text: '' }, delta: { type: 'text_delta', text } };
    const called = call && {
      block: { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
      delta: { type: 'input_json_delta', partial_json: argumentsOf(call) },
    };
    const blocks = [...(text === undefined ? [] : [said]), ...(called ? [called] : [])];
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage: counts };
    return [
      event('message_start', { message }),
      ...blocks.flatMap(({ block, delta }, index) => [
        event('content_block_start', { index, content_block: block }),
        event('content_block_delta', { index, delta }),
        event('content_block_stop', { index }),
      ]),
      event('message_delta', {
        delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: usage.out },
      }),
      event('message_stop'),
    ].join('');
  },
  'chat/completions'({ id, model, usage, text, call }) {
    const chunk = (choice: object, more?: object): string =>
      `data: ${JSON.stringify({ id, object: 'chat.completion.chunk', model, choices: [{ index: 0, ...choice }], ...more })}\n\n`;
    const calls = call && [
      { index: 0, id: `call_${id}`, type: 'function', function: { name: call.name, arguments: argumentsOf(call) } },
    ];
    const counts = { prompt_tokens: usage.in, completion_tokens: usage.out, total_tokens: usage.in + usage.out };
    return [
      chunk({ delta: { role: 'assistant', content: text, tool_calls: calls } }),
      chunk({ delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }, { usage: counts }),
      'data: [DONE]\n\n',
    ].join('');
  },
  responses({ id, usage, text, call }) {
    const { name, namespace } = call ?? {};
    const items = [
      text && { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] },
      call && {
        type: 'function_call',
        id: `fc_${id}`,
        call_id: `call_${id}`,
        name,
        namespace,
        arguments: argumentsOf(call),
      },
    ].filter(Boolean);
    const counts = { input_tokens: usage.in, output_tokens: usage.out, total_tokens: usage.in + usage.out };
    return [
      event('response.created', { response: { id: `resp_${id}` } }),
      ...items.map((item, output_index) => event('response.output_item.done', { output_index, item })),
      event('response.completed', { response: { id: `resp_${id}`, usage: counts } }),
    ].join('');
  },
};
