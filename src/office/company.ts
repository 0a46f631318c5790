import { decodeDocument } from '../task/format/document.js';
import type { Language } from '../task/format/phrases.js';
import { plain, validate } from '../task/format/values.js';
import { type Data, readFrontmatter } from '../task/format/yaml-read.js';
import { type CompanySettings, companySettings } from './company-settings.js';
import { refuseMisspeltKeys } from './settings-file.js';

export type Company = CompanySettings & {
  /** The body of COMPANY.md. */
  context: string;
  /** The language of the headings that intray writes. */
  wording: Language;
  /** Every key as typed. A part that must not stop the queue when it is wrong validates its own section. */
  data: Data;
};

/** `slack` and `keep` are read by the parts that they belong to. */
export const COMPANY_KEYS: string[] = [...Object.keys(companySettings.entries), 'slack', 'keep'];

export function parseCompany(bytes: Uint8Array): Company {
  const document = decodeDocument(bytes);
  const data = readFrontmatter(document);
  // A slip for `keep` stops only the pruning.
  refuseMisspeltKeys(
    data,
    COMPANY_KEYS.filter((key) => key !== 'keep'),
  );
  const settings = validate(companySettings, data);
  const wording = /^(ja([-_].*)?|jp|japanese|日本語)$/.test(plain(settings.language ?? '')) ? 'ja' : 'en';
  return { ...settings, context: document.body, wording, data };
}
