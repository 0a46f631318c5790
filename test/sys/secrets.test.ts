import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Secrets } from '../../src/sys/secrets/mask.js';

const env = {
  SERVICE_API_KEY: 'plain-value-1234567',
  SERVICE_API_KEY_2: 'plain-value-1234567-and-more',
  PGPASSWORD: 'it\'s "quoted" 日本語',
  DATABASE_URL: 'postgres://app:hunter2hunter2@db/app',
  MAPS_URL: 'https://maps.example/v1?region=ap-northeast-1&api_key=in-the-query-123',
  STORAGE: 'AccountName=somebody-or-other;AccountKey=in+a/connection==',
  LLM: 'named-by-the-role-1',
  SHORT_TOKEN: 'eleven-long',
  GIT_AUTHOR_NAME: 'Somebody Or Other',
  SSH_AUTH_SOCK: '/tmp/agent.1234567',
  GOOGLE_APPLICATION_CREDENTIALS: process.execPath,
  PWD: '/home/somebody/office',
};
const secrets = new Secrets(env, ['LLM']);
const github = `ghp_${'a1'.repeat(18)}`;
const key = `-----BEGIN OPENSSH PRIVATE KEY-----\n${'QUJD'.repeat(16)}\n${'REVG'.repeat(16)}\n`;

const MASKED = [
  ['+ curl -H key:plain-value-1234567 x', '+ curl -H key:[SERVICE_API_KEY removed] x'],
  ['plain-value-1234567-and-more', '[SERVICE_API_KEY_2 removed]'],
  [env.PGPASSWORD, '[PGPASSWORD removed]'],
  [JSON.stringify(env.PGPASSWORD), '"[PGPASSWORD removed]"'],
  [`+ psql 'it'\\''s "quoted" 日本語'`, "+ psql '[PGPASSWORD removed]'"],
  [env.DATABASE_URL, 'postgres://app:[DATABASE_URL removed]@db/app'],
  [env.MAPS_URL, 'https://maps.example/v1?region=ap-northeast-1&api_key=[MAPS_URL removed]'],
  [env.STORAGE, 'AccountName=somebody-or-other;AccountKey=[STORAGE removed]'],
  [`Bearer eyJ${'hb'.repeat(9)}.eyJ${'zd'.repeat(20)}.${'Sf-_'.repeat(10)}`, 'Bearer [JSON web token removed]'],
  ['鍵はnamed-by-the-role-1です', '鍵は[LLM removed]です'],
  [`token=${github}.`, 'token=[GitHub token removed].'],
  [`\u001b[31m${github}`, '\u001b[31m[GitHub token removed]'],
  [`"a\\n${github}"`, '"a\\n[GitHub token removed]"'],
  [`sk-ant-api03-${'Zz9'.repeat(20)}`, '[model API key removed]'],
  [`${key}-----END OPENSSH PRIVATE KEY-----`, '[private key removed]-----END OPENSSH PRIVATE KEY-----'],
];
const KEPT = [
  'eleven-long',
  'Somebody Or Other',
  '/tmp/agent.1234567',
  process.execPath,
  '/home/somebody/office',
  'intray/2027-01-02-task-fix-the-login-button-now',
  'sk-learn-upgrade-to-version-2-of-it',
];

test.each(MASKED)('masks %j', (text, masked) => expect(secrets.mask(text)).toBe(masked));

test.each(KEPT)('keeps %j', (text) => expect(secrets.mask(text)).toBe(text));

function streamed(chunks: Buffer[]) {
  const out = [];
  const stream = secrets.stream((chunk) => out.push(chunk));
  for (const chunk of chunks) stream.write(chunk);
  stream.end();
  return Buffer.concat(out);
}

test('a stream is masked in the same way wherever its chunks end', () => {
  const texts = fc.array(fc.constantFrom(...MASKED.map(([text]) => text), ...KEPT), { maxLength: 8 });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 40 }), (parts, size) => {
      const bytes = Buffer.from(parts.join(' \n'));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      expect(streamed(chunks).toString()).toBe(secrets.mask(bytes.toString()));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('bytes that are not text pass, and progress is not held back', () => {
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  expect(streamed([bytes])).toEqual(bytes);
  const seen = [];
  secrets.stream((chunk) => seen.push(chunk.toString())).write(Buffer.from('Working...'));
  expect(seen).toEqual(['Working...']);
});
