import path from 'node:path';

export const benchRoot = path.resolve(import.meta.dirname, '..');
export const projectRoot = path.dirname(benchRoot);
export const intrayBin = path.join(projectRoot, 'dist/bin/intray');
/** Git-ignored, kept between runs, and safe to delete. */
export const cacheRoot = path.join(benchRoot, '.cache');
export const scratchRoot = path.join(cacheRoot, 'scratch');
