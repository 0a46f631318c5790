// In a sandbox the office is out of sight, so a command sends its operation to the run's daemon.

import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Workplace } from '../engine/workplace.js';
import type { Feature } from '../ops/base/feature.js';
import type { Caller, CallOptions, InputOf, Operation, OutputOf } from '../ops/base/operation.js';
import { type Actor, actorFromEnvironment } from '../run/actor.js';
import { TOKEN_VARIABLE, URL_VARIABLE } from '../run/endpoint.js';
import { messageOf, Refusal, UsageError } from '../sys/errors.js';
import { say } from '../sys/terminal.js';

export type CallRequest = { operation: string; input: Record<string, unknown> };
export type CallReply = { output?: unknown; timezone?: string; remarks?: string[]; error?: string; isUsage?: boolean };

export class DaemonCaller implements Caller {
  readonly actor: Actor = actorFromEnvironment(undefined, 'cli');
  /** It comes with each reply. */
  timezone: Caller['timezone'] = 'UTC';

  constructor(readonly features: readonly Feature[]) {}

  get workplace(): Workplace {
    throw new Refusal("The office's files cannot be seen from a run's sandbox.");
  }

  async call<Op extends Operation>(
    operation: Op,
    input: InputOf<Op>,
    { deliver }: CallOptions<OutputOf<Op>> = {},
  ): Promise<OutputOf<Op>> {
    const { output, timezone, remarks = [], error, isUsage } = await send({ operation: operation.name, input });
    for (const remark of remarks) say(remark);
    if (error !== undefined) throw isUsage ? new UsageError(error) : new Refusal(error);
    this.timezone = timezone ?? this.timezone;
    await deliver?.(output as OutputOf<Op>);
    return output as OutputOf<Op>;
  }

  close(): void {}
}

async function send(call: CallRequest): Promise<CallReply> {
  const { [URL_VARIABLE]: url, [TOKEN_VARIABLE]: token } = process.env;
  if (!url || !token)
    throw new Refusal(
      "In a sandbox, only a role's own agent or command can use the office. Its verify and setup cannot.",
    );
  try {
    // An agent of its own heeds no proxy.
    const sent = request(`${url}/call`, {
      method: 'POST',
      agent: false,
      headers: { Authorization: `Bearer ${token}` },
    });
    // An error after the reply has begun shows in the reply.
    sent.on('error', () => {}).end(JSON.stringify(call));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return (await json(response)) as CallReply;
  } catch (error) {
    throw new Refusal(
      `This run's daemon cannot be reached (${messageOf(error)}). ` +
        "If this shell has no network, use the tools of intray's MCP server.",
    );
  }
}
