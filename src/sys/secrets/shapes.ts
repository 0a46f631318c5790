// Secrets that can be told by their look.

/** `starts` are the ways that one begins, and `rest` is a pattern for what follows. */
type Shape = { kind: string; starts: string[]; rest: string };

export const PRIVATE_KEY: Shape = {
  kind: 'private key',
  starts: ['-----BEGIN '],
  // In JSON its line ends are `\n`, and in a quotation its lines begin with `>`.
  rest: String.raw`[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s+[A-Z][\w-]+: .*){0,3}[\w\s+/=\\>]{40,}`,
};

export const RUN_TOKEN_START = 'intray_run_';

export const SHAPES: Shape[] = [
  { kind: "run's token", starts: [RUN_TOKEN_START], rest: '[0-9a-f]{48}' },
  {
    kind: 'Slack token',
    starts: [...'abeprs'].map((letter) => `xox${letter}-`).concat('xapp-'),
    rest: '\\d[\\w-]{10,}',
  },
  { kind: 'Slack webhook', starts: ['hooks.slack.com/services/'], rest: 'T\\w{6,}/B\\w{6,}/\\w{20,}' },
  { kind: 'GitHub token', starts: [...'oprsu'].map((letter) => `gh${letter}_`), rest: '[A-Za-z0-9]{30,}' },
  { kind: 'GitHub token', starts: ['github_pat_'], rest: '\\w{30,}' },
  { kind: 'GitLab token', starts: ['glpat-'], rest: '[\\w-]{20,}' },
  // Branch names such as sk-learn-upgrade-to-version-2 have no long stretch without a hyphen.
  { kind: 'model API key', starts: ['sk-'], rest: '(?=[\\w-]{0,200}\\d)(?=[\\w-]{0,200}\\w{16})[\\w-]{24,}' },
  { kind: 'Google API key', starts: ['AIza'], rest: '[\\w-]{35}' },
  { kind: 'AWS access key', starts: ['AKIA', 'ASIA'], rest: '[A-Z0-9]{16}\\b' },
  { kind: 'npm token', starts: ['npm_'], rest: '[A-Za-z0-9]{36}' },
  { kind: 'Hugging Face token', starts: ['hf_'], rest: '[A-Za-z0-9]{34}' },
  { kind: 'Linear key', starts: ['lin_api_'], rest: '[A-Za-z0-9]{30,}' },
  { kind: 'Atlassian token', starts: ['ATATT3'], rest: '[\\w=-]{40,}' },
  { kind: 'Stripe key', starts: ['sk_live_', 'rk_live_'], rest: '[A-Za-z0-9]{20,}' },
  { kind: 'JSON web token', starts: ['eyJ'], rest: '[\\w-]{10,1000}\\.eyJ[\\w-]{10,}\\.[\\w-]{16,}' },
  PRIVATE_KEY,
];

export function literal(text: string): string {
  return text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** A token is not the end of a longer word, though it may follow an escaped line end, or a colour code. */
export function patternOf(shape: Shape): string {
  const start = `(?:${shape.starts.map(literal).join('|')})`;
  const isInWord = `(?<![A-Za-z0-9]${start})|(?<=(?:\\\\[nrt]|\\[[\\d;]{0,20}m)${start})`;
  return `${start}${shape === PRIVATE_KEY ? '' : `(?:${isInWord})`}${shape.rest}`;
}

/** Says where they are, never what they are. */
export function tokensIn(text: string): { kind: string; line: number }[] {
  return SHAPES.flatMap((shape) => {
    const at = text.search(new RegExp(patternOf(shape)));
    return at < 0 ? [] : { kind: shape.kind, line: text.slice(0, at).split('\n').length };
  });
}

export function withoutTokens(text: string): string {
  return SHAPES.reduce((rest, shape) => rest.replaceAll(new RegExp(patternOf(shape), 'g'), removed(shape.kind)), text);
}

export const removed = (what: string): string => `[${what} removed]`;
