// How a feature plugs in. Every command loads every manifest, so a manifest imports its code only when that is needed.

import type { Daemon } from '../../daemon/daemon.js';
import type { Duty } from '../../daemon/scheduler.js';
import type { Workplace } from '../../engine/workplace.js';
import { hasChanges } from '../../queue/changes.js';
import type { PromptNotes } from '../../run/job.js';
import type { Problem } from '../../task/problem.js';
import type { Steered } from './views.js';

/** What was typed: arguments and options alike, by their snake_case names. */
export type Values = Record<string, unknown>;

/** The part of a manifest that operations use. `Manifest` adds the operations and commands themselves. */
export type Feature = {
  /** The keys that it reads in COMPANY.md, and in each entry of repos.yaml, so that `check` knows them. */
  settings?: { company?: string[]; repo?: string[] };
  /** What needs a person now. Every `status` asks, so it reads files and calls nobody. */
  problems?(workplace: Workplace): Promise<Problem[]>;
  /** Findings for `doctor`, which take the place of its `problems` there. It may call outside services. */
  examine?(workplace: Workplace): Promise<Problem[]>;
  decisions?(): Promise<Decisions>;
  promptNotes?: PromptNotes;
  /** Options that it adds to `intray up`: flags, and their help. */
  upOptions?: Record<string, string>;
  /** Called before `up` writes anything. */
  beforeUp?(workplace: Workplace): Promise<void>;
  duties?(daemon: Daemon, start: DaemonStart): Promise<Duty[]>;
  /** Deletes what it no longer needs, when the office is pruned. */
  prune?(workplace: Workplace): Promise<void>;
};

/** `up` has the options that were typed. It is absent in a library's `work()`. */
export type DaemonStart = { up?: Values; features: readonly Feature[] };

/** Things other than tasks that wait for a yes or a no. `approve`, `reject`, Slack and the board reach them by address. */
export type Decisions = {
  owns(workplace: Workplace, typed: string): boolean;
  show(workplace: Workplace, address: string): DecisionDetail;
  approve(workplace: Workplace, address: string, hash: string | undefined, by: string): Promise<Steered>;
  reject(workplace: Workplace, address: string, reason: string, by: string): Promise<Steered>;
  waive(workplace: Workplace, address: string, waiver: { reason: string; hash?: string }, by: string): Promise<unknown>;
};

/** All that a person must see to decide. `hash` stands for it in an approval or a waiver. */
export type DecisionDetail = {
  address: string;
  hash: string;
  /** `open`: it awaits approval. `stuck`: it has failed, and may be approved afresh. */
  state: 'open' | 'stuck' | 'other';
  title: string;
  /** One line on where it stands, and one sentence that asks for the approval. */
  standing: string;
  headline: string;
  request: string;
  /** Markdown. If it `hasCommands`, an approval lets them run. */
  evidence: string;
  hasCommands: boolean;
  diff?: string;
  remedy?: string;
  canBeWaived: boolean;
};

/** What needs a person beyond the task queue itself: changes, and whatever the features have. */
export async function problemsOfFeatures(features: readonly Feature[], workplace: Workplace): Promise<Problem[]> {
  const ofChanges = hasChanges(workplace.layout)
    ? import('../../changes/attention.js').then(({ changesNeedingPerson }) => changesNeedingPerson(workplace))
    : [];
  return (await Promise.all([ofChanges, ...features.map((feature) => feature.problems?.(workplace) ?? [])])).flat();
}

/** Undefined unless `typed` is the address of something that a feature puts to a person. */
export async function decisionsAbout(
  { features, workplace }: { features: readonly Feature[]; workplace: Workplace },
  typed: string,
): Promise<Decisions | undefined> {
  for (const feature of typed.includes('/') ? features : []) {
    const decisions = await feature.decisions?.();
    if (decisions?.owns(workplace, typed)) return decisions;
  }
  return undefined;
}

export function promptNotesOf(features: readonly Feature[]): PromptNotes {
  return (office, task) => features.flatMap((feature) => feature.promptNotes?.(office, task) ?? []);
}
