// Starts an agent CLI in its sandbox, with what it needs there.

import type { Sandbox } from '../../sys/sandbox/sandbox.js';
import { type AgentCli, type CliStart, outputOf, type StartEnd } from '../agent/cli.js';
import type { Payer } from '../logins/login.js';
import type { RunEvent } from '../runner.js';
import { openConversation } from './conversations.js';
import { Loan } from './loan.js';
import type { Needs } from './needs.js';

const GO_ON = 'The login was renewed, which interrupted you. Go on from where you were.';
const MOST_RENEWALS = 3;

type Start = (spec: CliStart) => Promise<StartEnd>;

export async function startConfined(
  cli: AgentCli,
  spec: CliStart & { sandbox: Sandbox },
  payer: Payer,
  start: Start,
  signal: AbortSignal,
): Promise<StartEnd> {
  const { sandbox } = spec;
  const needs = cli.inSandbox(spec, payer, sandbox);
  if (needs.obstacle) return { end: 'limited', limit: 'login', cause: needs.obstacle };
  const conversation = openConversation(sandbox.store, spec.session, needs);
  if (!conversation) return { end: 'forgotten' };
  const loan = new Loan(needs, spec, sandbox.store, signal);
  try {
    const noKey = await loan.open();
    const inside: CliStart = {
      ...spec,
      env: { ...spec.env, ...needs.env },
      records: conversation.folder,
      sandbox: {
        ...sandbox,
        mounts: [
          ...sandbox.mounts,
          ...needs.mounts,
          ...loan.mounts,
          { path: needs.conversations.inside, access: 'write', source: conversation.folder },
        ],
        links: [...(sandbox.links ?? []), ...(needs.links ?? [])],
        // The sandbox withholds the variables that lead to the owner's folders. These lead to its own.
        env: Object.fromEntries(Object.entries(sandbox.env).filter(([name]) => !(name in needs.env))),
      },
    };
    const cause = noKey ? `${cli.title} cannot log in. ${noKey}` : await failedProbe(needs, inside, signal);
    if (signal.aborted) return { end: 'stopped' };
    if (cause) return { end: 'limited', limit: 'login', cause };
    return await throughRenewals(inside, loan, conversation.name, start);
  } finally {
    await loan.close();
    conversation.close();
  }
}

/** A CLI gives up if its token is refused a moment before the next is lent. Then it is started again. */
async function throughRenewals(
  first: CliStart,
  loan: Loan,
  onSession: (session: string) => void,
  start: Start,
): Promise<StartEnd> {
  let next = first;
  const emit = (event: RunEvent): void => {
    if (event.type === 'conversation') {
      const [session = ''] = event.id.split('@');
      onSession(session);
      next = { ...next, session, prompt: GO_ON };
    }
    if (event.type === 'usage' && next.maxUsd) next = { ...next, maxUsd: next.maxUsd - (event.usage.usd ?? 0) };
    first.emit(event);
  };
  for (let renewals = 0; ; renewals++) {
    const { version } = loan;
    const ending = await start({ ...next, emit });
    const isRefused = ending.end === 'limited' && ending.limit === 'login';
    // Codex can also take a new token for a loss of the network.
    const isCutOff = ending.end === 'failed' && ending.outage;
    if (!(isRefused || isCutOff) || renewals === MOST_RENEWALS) return ending;
    if (isRefused) await loan.afterRefusal(version);
    if (loan.version === version) return ending;
    first.emit({ type: 'note', text: '! The login has been renewed. Going on.' });
  }
}

const passedProbes = new Set<string>();

async function failedProbe({ probe }: Needs, spec: CliStart, signal: AbortSignal): Promise<string | undefined> {
  if (!probe || passedProbes.has(spec.program)) return undefined;
  if ((await outputOf(spec, [spec.program, ...probe.args], signal)) === undefined) return probe.obstacle;
  passedProbes.add(spec.program);
  return undefined;
}
