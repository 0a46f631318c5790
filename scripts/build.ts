// Builds dist/: the bundled code in cli/, what starts it in bin/ and lib/, the library's types and the board's page.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build, type Plugin, type RolldownOutput } from 'rolldown';
import { minifySync } from 'rolldown/utils';
import { dts } from 'rolldown-plugin-dts';
import { buildPage } from './build-page.js';
import { licencesOf } from './licences.js';

/**
 * Dependencies load from node_modules, and every other package is bundled. These two are bundled as well:
 * gray-matter would add half to each command's time, and chokidar is an ES module, which a chunk cannot load.
 */
const ALSO_BUNDLED = ['gray-matter', 'chokidar'];
const dependencies = Object.keys(JSON.parse(fs.readFileSync('package.json', 'utf8')).dependencies);

/** Chunks that are mostly other packages' code are minified in full. */
const minifyPackages: Plugin = {
  name: 'minify-packages',
  generateBundle(_options, files) {
    for (const file of Object.values(files)) {
      if (file.type !== 'chunk' || file.isEntry) continue;
      const ofPackages = Object.entries(file.modules).filter(([id]) => id.includes('/node_modules/'));
      const length = ofPackages.reduce((sum, [, { renderedLength }]) => sum + renderedLength, 0);
      if (length > file.code.length / 2) file.code = minifySync(file.fileName, file.code).code;
    }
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

/** They are CommonJS, which Node starts faster, and are run as scripts, which cannot `import()`. */
function buildChunks(): Promise<RolldownOutput> {
  const names = '[name]-[hash].cjs';
  const keepNames = { function: true, class: true };
  return build({
    input: { run: 'src/main/run.ts' },
    platform: 'node',
    external: dependencies.filter((name) => !ALSO_BUNDLED.includes(name)),
    // gray-matter would bring in an older js-yaml that intray never lets it use.
    resolve: { alias: { 'js-yaml': createRequire(import.meta.url).resolve('js-yaml') } },
    checks: { bundlerTimings: false, eval: false, ineffectiveDynamicImport: false },
    experimental: { attachDebugInfo: 'none' },
    preserveEntrySignatures: 'allow-extension',
    plugins: [minifyPackages, asciiOnly],
    output: {
      dir: 'dist/cli',
      format: 'cjs',
      dynamicImportInCjs: false,
      entryFileNames: names,
      chunkFileNames: names,
      comments: false,
      // Lines and the names of functions stay, so a stack trace can be read.
      minify: { compress: { keepNames }, mangle: { keepNames }, codegen: { removeWhitespace: false } },
    },
  });
}

/** The two commands and the library, each of which is told the chunks' names. */
async function buildEntries({ output }: RolldownOutput): Promise<void> {
  const chunkOf = (source: string): string | undefined =>
    output.find((file) => file.type === 'chunk' && file.facadeModuleId === path.resolve(source))?.fileName;
  const sizes = output.map(({ fileName }) => [fileName, fs.statSync(`dist/cli/${fileName}`).size]);
  const define = {
    RUN_CHUNK: JSON.stringify(chunkOf('src/main/run.ts')),
    LIBRARY_CHUNK: JSON.stringify(chunkOf('src/main/library.ts')),
    CHUNK_SIZES: JSON.stringify(Object.fromEntries(sizes)),
  };
  const entry = (input: string, file: string, format: 'cjs' | 'esm'): Promise<unknown> =>
    build({ input, platform: 'node', transform: { define }, output: { file, format, comments: false } });
  for (const name of ['intray', 'kick']) {
    await entry(`src/main/${name}.ts`, `dist/bin/${name}`, 'cjs');
    fs.chmodSync(`dist/bin/${name}`, 0o755);
  }
  fs.writeFileSync('dist/bin/package.json', '{ "type": "commonjs" }\n');
  await entry('src/main/boot-library.ts', 'dist/lib/library.js', 'esm');
}

/** One file, which also holds the types that it needs from bundled packages: a user has none of those installed. */
async function buildTypes(): Promise<RolldownOutput> {
  execFileSync('node_modules/.bin/tsc', { stdio: 'inherit' });
  const output = await build({
    input: 'dist/types/main/library.d.ts',
    platform: 'node',
    external: dependencies,
    checks: { bundlerTimings: false },
    plugins: [dts({ dtsInput: true })],
    output: { dir: 'dist/lib', format: 'esm', codeSplitting: false },
  });
  fs.rmSync('dist/types', { recursive: true });
  return output;
}

fs.rmSync('dist', { recursive: true, force: true });
const [chunks, page] = await Promise.all([buildChunks(), buildPage()]);
await buildEntries(chunks);
fs.writeFileSync('dist/THIRD-PARTY-LICENSES', licencesOf([chunks, ...page, await buildTypes()]));
