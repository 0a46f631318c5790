// Bundles the commands, the library and the board's page into dist/. Commands are CommonJS, which Node starts faster.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { build, type InputOptions, type Plugin, type RolldownOutput } from 'rolldown';
import { buildPage } from './build-page.js';
import { licencesOf } from './licences.js';

/** Large and seldom needed, so they load from node_modules when they are. */
const external = [/^@slack\//, /^@modelcontextprotocol\//, /^hono(\/|$)/, /^@hono\//, 'undici'];

const shared: InputOptions = {
  platform: 'node',
  external,
  // gray-matter would bring in an older js-yaml that intray never lets it use.
  resolve: { alias: { 'js-yaml': createRequire(import.meta.url).resolve('js-yaml') } },
  checks: { eval: false, ineffectiveDynamicImport: false },
};

/** commander loads child_process for subcommands that are programs of their own, and intray has none. */
const leanCommander: Plugin = {
  name: 'lean-commander',
  transform: {
    filter: { id: /commander\/lib\/command\.js$/ },
    handler: (code) => code.replace("require('node:child_process')", 'undefined'),
  },
};

/** Node loads a script that is all ASCII faster, and holds it in half the memory. */
const asciiOnly: Plugin = {
  name: 'ascii-only',
  generateBundle(_options, files) {
    const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    for (const file of Object.values(files))
      if (file.type === 'chunk') file.code = file.code.replaceAll(/[\u0080-\uffff]/g, escaped);
  },
};

async function buildCommands(): Promise<RolldownOutput> {
  const names = '[name]-[hash].cjs';
  // Chunks are run as scripts, which cannot `import()`.
  const bundle = await build({
    ...shared,
    input: { run: 'src/main/run.ts' },
    preserveEntrySignatures: 'allow-extension',
    plugins: [leanCommander, asciiOnly],
    output: {
      dir: 'dist/cli',
      format: 'cjs',
      dynamicImportInCjs: false,
      entryFileNames: names,
      chunkFileNames: names,
      comments: false,
    },
  });
  const sizes = bundle.output.map(({ fileName }) => [fileName, fs.statSync(`dist/cli/${fileName}`).size]);
  const define = {
    BUNDLE: JSON.stringify(bundle.output[0].fileName),
    CHUNK_SIZES: JSON.stringify(Object.fromEntries(sizes)),
  };
  for (const name of ['intray', 'kick']) {
    const output = { file: `dist/bin/${name}`, format: 'cjs', comments: false } as const;
    await build({ platform: 'node', input: `src/main/${name}.ts`, transform: { define }, output });
  }
  return bundle;
}

fs.rmSync('dist', { recursive: true, force: true });
const outputs: RolldownOutput[] = await Promise.all([
  buildCommands(),
  // In one file, so that a program that has imported it outlasts an upgrade.
  build({
    ...shared,
    input: { library: 'src/main/library.ts' },
    output: { dir: 'dist/lib', format: 'esm', codeSplitting: false },
  }),
  buildPage(),
]);
fs.writeFileSync('dist/bin/package.json', '{ "type": "commonjs" }\n');
for (const name of ['intray', 'kick']) fs.chmodSync(`dist/bin/${name}`, 0o755);
fs.writeFileSync('dist/THIRD-PARTY-LICENSES', licencesOf(outputs));
execFileSync('node_modules/.bin/tsc', { stdio: 'inherit' });
