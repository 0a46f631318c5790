// A body is the request, then the sections that intray adds, then the report under its heading.
import { type Phrases, phrases } from './phrases.js';

/** `reportHeading` counts from 1: a request may quote Report headings ahead of the real one. */
export type Body = { text: string; reportHeading: number; eol: string };
export type Section = { heading: string; text: string };

/** Written only when older text follows a report; otherwise the report runs to the end of the file. */
const END_OF_REPORT = '<!-- end of report -->';

const namesOf = (...keys: (keyof Phrases)[]): Set<string> =>
  new Set(Object.values(phrases).flatMap((words) => keys.map((key) => words[key].toLowerCase())));
const [REQUEST, REPORT] = [namesOf('request'), namesOf('report')];
const FROM_RUNS = namesOf('report', 'subtaskReports', 'earlierWork');
const FROM_PEOPLE = namesOf('amendment', 'answer');
const ABOUT_RUNS = new Set([...FROM_RUNS, ...namesOf('stalled', 'discarded', 'question', 'progress', 'unfinished')]);
const nameOf = (heading: Heading): string => heading.text.toLowerCase().replace(/ ?[:：]$/, '');

/** An amendment's has its time after it. */
const isPersons = (heading: Heading): boolean =>
  heading.level === 2 && FROM_PEOPLE.has(nameOf(heading).replace(/ \(.*\)$/, ''));

function reportHeadings(text: string): Heading[] {
  return headingsOf(text).filter((heading) => heading.level === 2 && REPORT.has(nameOf(heading)));
}

function findReport(body: Body): Heading | undefined {
  return reportHeadings(body.text)[body.reportHeading - 1];
}

/** Everything ahead of the report. */
export function requestOf(body: Body): string {
  return body.text.slice(0, findReport(body)?.start);
}

/** What was asked for, up to the first section that holds a report. */
export function ownTextOf(text: string): string {
  const first = headingsOf(text).find((heading) => heading.level === 2 && FROM_RUNS.has(nameOf(heading)));
  return text.slice(0, first?.start);
}

/** What was asked for, with the amendments and answers, and without what runs wrote. */
export function personsTextOf(body: Body): string {
  const text = requestOf(body);
  const parts = headingsOf(text).filter((one) => isPersons(one) || (one.level === 2 && ABOUT_RUNS.has(nameOf(one))));
  const later = parts.map((one, index) => (isPersons(one) ? text.slice(one.start, parts[index + 1]?.start) : ''));
  return [text.slice(0, parts[0]?.start), ...later].join('');
}

/** A run's words must not pass for an amendment or an answer, so such a heading in them goes down a level. */
function withoutPersonsHeadings(text: string): string {
  return headingsOf(text)
    .filter(isPersons)
    .reduceRight((rest, { start }) => rest.slice(0, start) + rest.slice(start).replace('#', '##'), text);
}

/** The latest report. */
export function reportOf(body: Body): string {
  const heading = findReport(body);
  if (!heading) return '';
  const end = body.text.indexOf(`\n${END_OF_REPORT}`, heading.end);
  return body.text
    .slice(heading.end, end < 0 ? undefined : end)
    .replaceAll('\r\n', '\n')
    .replace(/^\n+/, '')
    .trimEnd();
}

/** The first heading that is more than a section's name, or else the first line. */
export function titleOf(text: string): string | undefined {
  const start = text.slice(0, 16 * 1024);
  const headings = headingsOf(start);
  const reportAt = headings.find((heading) => REPORT.has(nameOf(heading)))?.start ?? start.length;
  const own = headings.find((heading) => heading.start < reportAt && heading.text && !REQUEST.has(nameOf(heading)));
  return (
    own?.text ?? start.split('\n').find((line) => /[\p{L}\p{N}\p{S}]/u.test(line) && !/^(#{1,6}\s|```)/.test(line))
  );
}

/** Adds a section at the end of the request. */
export function addSection(body: Body, { heading, text }: Section): Body {
  const request = requestOf(body);
  const rest = body.text.slice(request.length);
  const own = paragraph(text, body.eol);
  const added = ABOUT_RUNS.has(heading.toLowerCase()) ? withoutPersonsHeadings(own) : own;
  const grown = followedBy(request, `## ${heading}`, body.eol) + added + (rest && body.eol);
  return { ...body, text: grown + rest, reportHeading: reportHeadings(grown).length + 1 };
}

/** Puts the report straight under the file's own heading, above anything already there. */
export function addReport(body: Body, heading: string, report: string): Body {
  const { text, eol } = body;
  const found = findReport(body);
  const above = found ? finished(text.slice(0, found.end), eol) : followedBy(text, `## ${heading}`, eol);
  const below = found ? text.slice(found.end) : '';
  const own = paragraph(report.replaceAll(END_OF_REPORT, ` ${END_OF_REPORT}`), eol);
  const marker = below.trim() ? eol + END_OF_REPORT + eol : '';
  return { eol, text: above + own + marker + below, reportHeading: reportHeadings(above).length };
}

function followedBy(text: string, line: string, eol: string): string {
  const whole = finished(text, eol);
  return whole + (/\n\r?\n$/.test(whole.slice(-3)) ? '' : eol) + line + eol;
}

/** A NUL would make the file look like something other than text. */
function paragraph(text: string, eol: string): string {
  return text.trim() ? eol + finished(text.trimEnd().replaceAll(/\r?\n/g, eol).replaceAll('\0', '\ufffd'), eol) : '';
}

/** `end` is where the next line begins. */
export type Heading = { level: number; text: string; start: number; end: number };

const MARKUP = /^ {0,3}(?:(`{3,}|~{3,})([^\n]*)|(#{1,6})(?:[ \t\u3000]|(?=[^\0-\x7f]))([^\n]*))(?:\n|$)/gm;

function scan(text: string): { headings: Heading[]; openFence: string | undefined } {
  const headings: Heading[] = [];
  let openFence: string | undefined;
  for (const match of text.matchAll(MARKUP)) {
    const [line, fence, info = '', hashes = '', title = ''] = match;
    if (openFence) {
      if (fence?.startsWith(openFence) && info.trim() === '') openFence = undefined;
    } else if (fence) {
      if (!(fence.startsWith('`') && info.includes('`'))) openFence = fence;
    } else {
      const name = title.trim().replace(/ #{1,6}$/, '');
      headings.push({ level: hashes.length, text: name, start: match.index, end: match.index + line.length });
    }
  }
  return { headings, openFence };
}

export function headingsOf(text: string): Heading[] {
  return scan(text).headings;
}

/** Ends the last line, and closes a code block left open, which would swallow whatever is added next. */
export function finished(text: string, eol: string): string {
  const { openFence } = scan(text);
  return text + (text === '' || text.endsWith('\n') ? '' : eol) + (openFence ? openFence + eol : '');
}

export function fenced(content: string, language: string = ''): string {
  const longest = (content.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${content.replace(/\n$/, '')}\n${fence}`;
}
