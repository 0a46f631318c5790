// The core and the features as one product.
import type { ExportTable, Manifest } from '../ops/base/manifest.js';
import { coreOperations } from '../ops/table.js';
import * as listed from './features.js';

export const features: readonly Manifest[] = Object.values(listed);

type TableOf<M> = M extends { operations: infer Table } ? Table : never;
/** Turns `A | B` into `A & B`. */
type Merged<Union> = (Union extends unknown ? (one: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

export type Operations = typeof coreOperations & Merged<TableOf<(typeof listed)[keyof typeof listed]>>;

export const operations: ExportTable = Object.assign({}, coreOperations, ...features.map((one) => one.operations));
