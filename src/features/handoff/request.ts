// queue/<chain_id>.md: written once by the sender, and never changed.
import * as v from 'valibot';
import { refuseMisspeltKeys } from '../../office/settings-file.js';
import { BadFile } from '../../sys/errors.js';
import { digest } from '../../sys/random.js';
import { oneLine } from '../../sys/text.js';
import { titleOf } from '../../task/format/body.js';
import { joinDocument, splitDocument } from '../../task/format/document.js';
import { choice, names, section, text, texts, typed, validate } from '../../task/format/values.js';
import { type Patch, patchFrontmatter } from '../../task/format/yaml-edit.js';
import { readFrontmatter } from '../../task/format/yaml-read.js';
import { DEPENDENCY_POLICIES } from '../../task/header.js';
import { type HandoffName, referenceFrom } from './paths.js';

export const CLASSES = ['mechanical', 'substantive'] as const;

/** Leaves room in a task for the evidence as well. */
export const MAX_REQUEST_BYTES: number = 1024 * 1024;

export function requestTooLarge(): BadFile {
  return new BadFile('It is over the limit of 1 MiB. Put the bulk in another file, and give its path in the request.');
}

/** A receiver's own commands are given it, so it holds nothing that a shell or git would act on. */
const ref = typed('a commit or a version, such as 3f2a9c1 or v1.4.0', (typedRef) => {
  const value = typedRef.normalize('NFKC').trim();
  return /^[\p{L}\p{N}@][\p{L}\p{N}_.+@/-]{0,99}$/u.test(value) ? value : undefined;
});

const references = v.pipe(
  names,
  v.transform((items) => [...new Set(items.map(referenceFrom))]),
);

const header = v.object(
  {
    chain_id: v.optional(text),
    from: text,
    to: v.optional(text),
    trigger: v.optional(section({ kind: choice(['commit', 'release']), ref })),
    /** The commit of a release. */
    commit: v.optional(ref),
    class: v.optional(choice(CLASSES), 'substantive'),
    depends_on_items: v.optional(references, []),
    on_dependency_rejected: v.optional(choice(DEPENDENCY_POLICIES), 'ask'),
    supersedes: v.optional(references, []),
    apply: v.optional(texts, []),
    verify: v.optional(texts, []),
    created: v.optional(text),
    title: v.optional(text),
  },
  'Name the repository that sends it, as "from: NAME" in the frontmatter.',
);

export type HandoffRequest = v.InferOutput<typeof header> & { title: string; body: string };

export function parseRequest(content: string, { to, id }: HandoffName): HandoffRequest {
  const document = splitDocument(content);
  const data = readFrontmatter(document);
  refuseMisspeltKeys(data, Object.keys(header.entries));
  const lookalike = ['depends_on', 'after'].find((key) => key in data);
  if (lookalike) throw new BadFile(`There is no setting "${lookalike}". Did you mean "depends_on_items"?`);
  const read = validate(header, data);
  if (read.chain_id !== undefined && read.chain_id.normalize('NFC') !== id) {
    throw new BadFile(`Its chain_id is "${oneLine(read.chain_id)}". Make that and the file's name the same.`);
  }
  if (read.to !== undefined && read.to !== to) {
    throw new BadFile(
      `It is addressed to "${oneLine(read.to)}" but lies in the queue of ${to}. Move it, or correct it.`,
    );
  }
  const body = document.body.replaceAll('\r\n', '\n').replace(/^\n+/, '').trimEnd();
  if (!body && !read.title) throw new BadFile('It asks for nothing. Write the request below the frontmatter.');
  return { ...read, title: oneLine(read.title ?? titleOf(body) ?? id), body };
}

/** Git may change line ends between clones, and that is no edit. */
export function hashOf(content: string): string {
  return digest(content.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
}

export function formatFile(keys: Patch, body: string): string {
  const empty = { opening: '---\n', frontmatter: '', closing: '---\n', eol: '\n' } as const;
  return joinDocument(patchFrontmatter({ ...empty, body: body && `\n${body.trimEnd()}\n` }, keys));
}

/** The change that a request is about, in a few words. */
export function triggerOf({ from, trigger }: HandoffRequest): string {
  if (!trigger) return from;
  return `${from} ${trigger.kind} ${/^[\da-f]{40,}$/.test(trigger.ref) ? trigger.ref.slice(0, 7) : trigger.ref}`;
}
