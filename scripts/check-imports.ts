// Imports point only downward, a feature imports no other feature, and no file leads back to itself. Types count too.
import fs from 'node:fs';
import path from 'node:path';
import { cyclesAmong } from '../src/sys/cycles.js';

/** Folders on one line do not import each other. */
const layers: string[][] = [
  ['main'],
  ['features'],
  ['endpoint'],
  ['cli', 'mcp'],
  ['ops'],
  ['daemon'],
  ['org', 'changes'],
  ['run'],
  ['engine'],
  ['runners', 'office', 'queue'],
  ['git'],
  ['task'],
  ['sys'],
];

const root = process.argv[2] ?? 'src';
const files = fs.readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
const imports = new Map(files.map((file) => [file, importsOf(file)]));

function importsOf(file: string): string[] {
  const source = fs.readFileSync(path.join(root, file), 'utf8');
  return [...source.matchAll(/\b(?:from|import)\s*\(?\s*['"](\.[^'"]*)['"]/g)].map(([, specifier = '']) => {
    const stem = path.join(path.dirname(file), specifier).replace(/\.js$/, '');
    return files.includes(`${stem}.tsx`) ? `${stem}.tsx` : `${stem}.ts`;
  });
}

/** A top folder, or one feature's. */
const partOf = (file: string): string => /^(features\/)?[^/]+/.exec(file)?.[0] ?? '';
const depthOf = (file: string): number => layers.findIndex((layer) => layer.includes(file.split('/')[0] ?? ''));

function faultsOf(file: string): string[] {
  if (depthOf(file) < 0) return [`${file}: ${partOf(file)} is not one of the source folders`];
  return (imports.get(file) ?? [])
    .filter((to) => partOf(to) !== partOf(file))
    .flatMap((to) => {
      if (depthOf(to) <= depthOf(file)) return `${file}: ${partOf(file)}/ may not import ${partOf(to)}/`;
      const isListing = file === 'main/features.ts' && to === `${partOf(to)}/feature.ts`;
      return to.startsWith('features/') && !isListing ? `${file}: only main/features.ts may name a feature` : [];
    });
}

const cycles = cyclesAmong(files, (file) => imports.get(file) ?? []);
const faults = [...files.flatMap(faultsOf), ...cycles.map((cycle) => `A cycle: ${[...cycle, cycle[0]].join(' -> ')}`)];
console.log(faults.join('\n') || `Imports point downward, with no cycle, in ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
