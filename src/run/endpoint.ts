// How a run is told where its daemon listens.

import path from 'node:path';

export const URL_VARIABLE = 'INTRAY_DAEMON';
/** Codex keeps from its shell any variable with TOKEN, KEY or SECRET in its name. */
export const TOKEN_VARIABLE = 'INTRAY_PASS';
/** Set for every process of a confined run, to the office that is hidden from it. */
export const CONFINED_VARIABLE = 'INTRAY_CONFINED';

/** Whether this process is in a run's sandbox, and means the run's office rather than one that the run has made. */
export function needsDaemon(office: string | undefined): boolean {
  const { INTRAY_OFFICE = '', [CONFINED_VARIABLE]: hidden } = process.env;
  return !!hidden && path.resolve(office ?? INTRAY_OFFICE) === hidden;
}
