import fs from 'node:fs';
import path from 'node:path';
import { build, type RolldownOutput } from 'rolldown';

const SOURCE = 'src/features/board/page';
const TARGET = 'dist/board';

/** The board's page: its scripts, one style sheet, and the files that are served as they are. None without the board. */
export async function buildPage(): Promise<RolldownOutput[]> {
  if (!fs.existsSync(SOURCE)) return [];
  const output = await build({
    input: `${SOURCE}/main.tsx`,
    platform: 'browser',
    tsconfig: `${SOURCE}/tsconfig.json`,
    output: { dir: TARGET, entryFileNames: 'page.js', format: 'esm', minify: true, comments: false },
  });
  const sheets = fs.readdirSync(`${SOURCE}/styles`).sort();
  fs.writeFileSync(`${TARGET}/page.css`, sheets.map((file) => fs.readFileSync(`${SOURCE}/styles/${file}`)).join('\n'));
  for (const file of fs.readdirSync(SOURCE).filter((name) => ['.html', '.svg'].includes(path.extname(name))))
    fs.copyFileSync(`${SOURCE}/${file}`, `${TARGET}/${file}`);
  return [output];
}
