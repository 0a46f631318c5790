import * as v from 'valibot';
import { isTimeZone } from '../sys/zone.js';
import { budgetSchema } from '../task/budget.js';
import { decodeDocument } from '../task/format/document.js';
import type { Language } from '../task/format/phrases.js';
import { flag, plain, section, text, texts, typed, validate, wholeNumber } from '../task/format/values.js';
import { type Data, readFrontmatter } from '../task/format/yaml-read.js';
import { refuseMisspeltKeys } from './settings-file.js';

/** The frontmatter of _shared/COMPANY.md. */
const companySettings = v.object({
  /** What agents write their reports in. */
  language: v.optional(text),
  timezone: v.optional(
    typed('the name of a time zone, such as Asia/Tokyo', (zone) => (isTimeZone(zone) ? zone : undefined)),
  ),
  /** For each role, the words or repository names that send a request straight to it. */
  routes: v.optional(
    v.record(v.string(), texts, 'It must give each role its words, such as "pm-app: [app, ios]".'),
    {},
  ),
  limits: v.optional(
    section({
      depth: v.optional(wholeNumber(1), '4'),
      subtasks: v.optional(wholeNumber(1), '20'),
      rounds: v.optional(wholeNumber(1), '8'),
    }),
    {},
  ),
  /** Replaces the default budgets of agents: for each request, and for each role each day. */
  budget: v.optional(section({ request: v.optional(budgetSchema), role: v.optional(budgetSchema) }), {}),
  /** For the agents whose roles do not say. */
  sandbox: v.optional(flag, 'true'),
  /** The office lies on a filesystem that several machines use. */
  shared: v.optional(flag, 'false'),
});

export type Company = v.InferOutput<typeof companySettings> & {
  /** The body of COMPANY.md. */
  context: string;
  /** The language of the headings that intray writes. */
  wording: Language;
  /** Every key as typed. A part that must not stop the queue when it is wrong validates its own section. */
  data: Data;
};

/** Features read keys of their own. */
export const COMPANY_KEYS: string[] = Object.keys(companySettings.entries);

export function parseCompany(bytes: Uint8Array): Company {
  const document = decodeDocument(bytes);
  const data = readFrontmatter(document);
  refuseMisspeltKeys(data, COMPANY_KEYS);
  const settings = validate(companySettings, data);
  const wording = /^(ja([-_].*)?|jp|japanese|日本語)$/.test(plain(settings.language ?? '')) ? 'ja' : 'en';
  return { ...settings, context: document.body, wording, data };
}
