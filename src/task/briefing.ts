// Copies the reports of a task's dependencies and subtasks into it, each once.
import { cutToBytes } from '../sys/text.js';
import { endedTasks, type Facts } from './facts.js';
import { finished, reportOf, type Section } from './format/body.js';
import { MAX_QUOTED_REPORT_BYTES } from './format/document.js';
import { type Phrases, phrases } from './format/phrases.js';
import type { Header } from './header.js';
import { bodyOf, openSubtasksOf, type Task } from './task.js';
import { dependenciesOf } from './waits/tasks.js';

export function briefingFor(task: Task, facts: Facts): { sections: Section[]; set: Header } {
  const words = phrases[facts.language];
  const endedAmong = (ids: string[]): Task[] => ids.flatMap((id) => endedTasks(facts.sightings(id)) ?? []);
  const [earlier, subtasks] = [endedAmong(dependenciesOf(task)), endedAmong(openSubtasksOf(task))];
  const unfinished = openSubtasksOf(task)
    .flatMap((id) => facts.sightings(id).map((sighting) => ({ id, ...sighting })))
    .filter((sighting) => !sighting.task?.outcome)
    .map(({ id, state, task: subtask }) => `- ${[id, subtask?.assignee, state, subtask?.title].join(' · ')}`);
  const sections = [
    { heading: words.earlierWork, text: earlier.map((other) => quotedReport(other, words)).join('\n') },
    { heading: words.subtaskReports, text: subtasks.map((other) => quotedReport(other, words)).join('\n') },
    { heading: words.unfinished, text: unfinished.join('\n') },
  ].filter(({ text }) => text !== '');
  const briefed = new Set([...(task.header.briefed ?? []), ...[...earlier, ...subtasks].map(({ id }) => id)]);
  const continued = earlier.find(({ id }) => id === task.header.continues);
  return { sections, set: { ...(briefed.size > 0 && { briefed: [...briefed] }), ...inheritedKeys(task, continued) } };
}

function inheritedKeys(task: Task, continued: Task | undefined): Header {
  if (!continued) return {};
  const { repo, branch, conversation } = continued.header;
  const ownConversation = continued.assignee === task.assignee ? conversation : undefined;
  return {
    repo: task.header.repo ?? repo,
    branch: task.header.branch ?? branch,
    conversation: task.header.conversation ?? ownConversation,
  };
}

function quotedReport(task: Task, words: Phrases): string {
  const whole = reportOf(bodyOf(task)) || words.noReport;
  const report = cutToBytes(whole, MAX_QUOTED_REPORT_BYTES);
  const lines = [
    `### ${task.id} · ${task.assignee} · ${task.outcome}: ${task.title}\n`,
    task.header.branch && `${words.branch}: ${task.header.branch}\n`,
    finished(report, '\n'),
    report !== whole && `[${words.cut} \`intray show ${task.id}\`]\n`,
    ...(task.header.remembered ?? []).map((note) => `${words.remembered}: ${note}\n`),
  ];
  return lines.filter(Boolean).join('\n');
}
