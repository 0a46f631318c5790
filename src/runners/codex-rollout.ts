// Codex prints its usage only at the end, as a total of the whole conversation, and prints nothing about a command
// that its sandbox blocked. Both are in the record that it keeps of a conversation, so that file is followed too.
import fs from 'node:fs';
import path from 'node:path';
import { DAY } from '../sys/clock.js';
import { type CliStart, sum } from './agent/cli.js';
import { type LineReader, lineReader, parseLine } from './agent/lines.js';
import { LARGEST_RECORD, namesIn, reading } from './agent/records.js';
import type { Watch } from './agent/watch.js';
import { codexDirectory } from './logins/codex.js';

type Totals = { input_tokens?: number; output_tokens?: number };
type Payload = {
  type?: string;
  role?: string;
  content?: { text?: string }[];
  info?: { total_token_usage?: Totals } | null;
  call_id?: string;
  name?: string;
  arguments?: string;
  input?: string;
  output?: unknown;
};

const REFUSED = /^"(approval policy is Never|patch rejected|unsupported (custom tool )?call)/;
const FAILED = /exit(ed with |_)code\W+[1-9]/;
const BLOCKED = /Read-only file system|Operation not permitted/;

export function instructionsBlock(instructions: string, version: string): string {
  const lead = 'These are your standing instructions. They replace any earlier version.';
  return `<instructions version="${version}">\n${lead}\n\n${instructions}\n</instructions>`;
}

export class Rollout {
  /** Of the instructions that the conversation holds. */
  instructionsVersion: string | undefined;
  /** The model has said nothing since its last tool call, which may be one that printed no event. */
  endsInCall = false;
  /** Tokens already accounted for; undefined when earlier runs' share cannot be known. */
  private counted: number | undefined;
  private file: string | undefined;
  private offset = 0;
  private thread: string | undefined;
  private isLive = false;
  private readonly calls = new Map<unknown, Payload>();
  private readonly lines: LineReader = lineReader((line) => this.read(parseLine(line) ?? {}));

  constructor(
    private readonly spec: CliStart,
    private readonly watch: Watch,
  ) {
    this.follow(spec.session);
    if (!spec.session || this.file) this.counted ??= 0;
    this.isLive = true;
  }

  /** Reads what was added since the last call. */
  follow(thread: string | undefined): void {
    this.thread ??= thread;
    // A file that turns up only after a resume has begun holds earlier runs, which must not be counted again.
    const { records, env, session } = this.spec;
    if (this.thread && !(this.isLive && session))
      this.file ??= findRollout(records ?? path.join(codexDirectory(env), 'sessions'), this.thread);
    if (!this.file) return;
    reading(this.file, { largest: LARGEST_RECORD, within: records }, (fd, size) => {
      const buffer = Buffer.allocUnsafe(256 * 1024);
      while (this.offset < size) {
        const length = fs.readSync(fd, buffer, { position: this.offset });
        if (length === 0) return;
        this.offset += length;
        this.lines.write(buffer.subarray(0, length));
      }
    });
  }

  count(totals: Totals | undefined): void {
    const total = sum(totals?.input_tokens, totals?.output_tokens);
    if (!Number.isFinite(total)) return;
    if (!this.isLive && totals) this.counted = total;
    if (this.counted === undefined || total <= this.counted) return;
    this.watch.progressed(this.thread);
    this.watch.spent({ tokens: total - this.counted });
    this.counted = total;
  }

  private read({ type, payload }: { type?: string; payload?: Payload }): void {
    if (!payload) return;
    if (payload.type === 'token_count') this.count(payload.info?.total_token_usage);
    if (type === 'compacted') this.instructionsVersion = undefined;
    if (type !== 'response_item') return;
    const text = payload.role === 'user' ? payload.content?.[0]?.text : undefined;
    this.instructionsVersion = /^<instructions version="(\w+)">/.exec(text ?? '')?.[1] ?? this.instructionsVersion;
    if (!this.isLive) return;
    if (payload.name || payload.role === 'assistant') this.endsInCall = payload.name !== undefined;
    if (payload.name) this.calls.set(payload.call_id, payload);
    else if (payload.output !== undefined) this.readOutput(payload);
  }

  private readOutput({ call_id, output }: Payload): void {
    const call = this.calls.get(call_id);
    this.calls.delete(call_id);
    const text = JSON.stringify(output);
    if (!call || !(REFUSED.test(text) || (FAILED.test(text) && BLOCKED.test(text)))) return;
    this.watch.deny(call.name ?? '', this.spec.secrets.maskStrings(call.input ?? parseLine(String(call.arguments))));
  }
}

/** Records lie in a folder per local day, and a thread's id begins with the time at which it was made. */
export function findRollout(sessions: string, thread: string): string | undefined {
  const made = Number.parseInt(thread.replace('-', '').slice(0, 12), 16) || 0;
  return [made, made - DAY, made + DAY]
    .map((time) => path.join(sessions, ...new Date(time).toISOString().slice(0, 10).split('-')))
    .flatMap((day) => namesIn(day).map((name) => path.join(day, name)))
    .find((file) => file.endsWith(`${thread}.jsonl`));
}
