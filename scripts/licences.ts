import fs from 'node:fs';
import path from 'node:path';
import type { RolldownOutput } from 'rolldown';

/** The licence texts of the packages whose code is in the bundles. */
export function licencesOf(outputs: RolldownOutput[]): string {
  const modules = outputs
    .flatMap(({ output }) => output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : [])))
    .filter((id) => id.startsWith('/') && id.includes('/node_modules/'));
  const packages = new Set(modules.flatMap((id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []));
  const own = [...packages].sort().map((directory) => {
    const { name, version } = manifestIn(directory);
    return `${name} ${version}\n\n${licenceIn(directory)}`;
  });
  const inner = [...new Set(modules.flatMap(packagesInside))]
    .sort()
    .map((name) => `${name}, as part of another package\n\n${licenceIn(path.join('node_modules', name))}`);
  return [...own, ...inner].join('\n\n----------\n\n');
}

/**
 * The MCP server's files hold copies of other packages, each under a comment with its path, but not their licences.
 * ajv and ajv-formats are devDependencies only for those.
 */
function packagesInside(file: string): string[] {
  const regions = fs.readFileSync(file, 'utf8').matchAll(/^\/\/#region .*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm);
  return [...regions].map(([, name = '']) => name);
}

function manifestIn(directory: string): { name: string; version: string; license: string } {
  return JSON.parse(fs.readFileSync(path.join(directory, 'package.json'), 'utf8'));
}

function licenceIn(directory: string): string {
  const file = fs.readdirSync(directory).find((candidate) => /^licen[cs]e/i.test(candidate));
  return file ? fs.readFileSync(path.join(directory, file), 'utf8') : manifestIn(directory).license;
}
