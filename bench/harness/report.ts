import os from 'node:os';
import type { Row, Target } from '../case.js';

export type Mode = { targetsOnly: boolean; quick: boolean; peers: boolean };
export type Finding = { kind: 'row'; row: Row } | { kind: 'skipped' | 'failed'; what: string; why: string };
type Verdict = 'yes' | '**no**' | 'not measured';

/** Markdown, ready for docs/performance.md. */
export function reportOf(findings: Finding[], mode: Mode, elapsedMs: number): string {
  const rows = findings.flatMap((finding) => (finding.kind === 'row' ? [finding.row] : []));
  const verdicts = rows.map(verdictOf);
  const count = (verdict: Verdict): number => verdicts.filter((each) => each === verdict).length;
  const table = [['work', 'intray', 'beside', 'ratio', 'target', 'met'], Array(6).fill('---'), ...rows.map(cellsOf)];
  const gaps = new Set(findings.filter(({ kind }) => kind !== 'row').map((finding) => `- ${progressOf(finding)}`));
  const paragraphs = [
    `${machine()}; the run took ${Math.round(elapsedMs / 1000)} s.`,
    mode.quick && 'Quick mode: small sizes and few repeats, so these figures are not for quoting.',
    table.map((cells) => `| ${cells.join(' | ')} |`).join('\n'),
    `Targets: ${count('yes')} met, ${count('**no**')} missed, ${count('not measured')} not measured.`,
    [...gaps].join('\n'),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

export function progressOf(finding: Finding): string {
  if (finding.kind === 'row') return cellsOf(finding.row).filter(Boolean).join(' | ');
  const why = finding.why.trim().replace(/\s+/g, ' ').slice(0, 300);
  return `${finding.kind === 'failed' ? 'FAILED' : 'Skipped'} ${finding.what}: ${why}`;
}

function cellsOf(row: Row): string[] {
  const { work, unit, intray, beside, target } = row;
  const gain = gainOf(row);
  return [
    work,
    intray === undefined ? '' : figure(intray, unit),
    beside ? `${beside.name}: ${beside.value === undefined ? 'not measured' : figure(beside.value, unit)}` : '',
    gain === undefined ? '' : gain >= 1 ? `${figure(gain)}x better` : `${figure(1 / gain)}x worse`,
    target ? wordsFor(target, unit) : '',
    verdictOf(row) ?? '',
  ];
}

/** How many times better intray is than what stands beside it. */
function gainOf({ unit, intray, beside }: Row): number | undefined {
  if (intray === undefined || beside?.value === undefined) return undefined;
  if (intray === beside.value) return 1;
  return unit.endsWith('/s') ? intray / beside.value : beside.value / intray;
}

function verdictOf(row: Row): Verdict | undefined {
  const { target, intray } = row;
  if (!target) return undefined;
  const value = 'under' in target ? intray : gainOf(row);
  if (value === undefined) return 'not measured';
  if ('under' in target) return value < target.under ? 'yes' : '**no**';
  return value >= ('better' in target ? target.better : 1 / target.within) ? 'yes' : '**no**';
}

function wordsFor(target: Target, unit: string): string {
  if ('under' in target) return `under ${figure(target.under, unit)}`;
  if ('within' in target) return `within ${target.within}x`;
  return `${target.better}x better`;
}

function figure(value: number, unit = ''): string {
  const number = value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
  return /^([%/]|$)/.test(unit) ? `${number}${unit}` : `${number} ${unit}`;
}

function machine(): string {
  const cores = `${os.availableParallelism()} cores of ${os.cpus()[0]?.model.trim()}`;
  return `${os.type()} ${os.machine()}, ${cores}, ${Math.round(os.totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`;
}
