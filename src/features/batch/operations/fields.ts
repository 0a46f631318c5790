import * as v from 'valibot';
import { described, words } from '../../../ops/base/operation.js';
import { DEFAULT_QUEUE } from '../places.js';

export const queuePath: v.GenericSchema<string> = words(`the path of the queue file, usually ${DEFAULT_QUEUE}`);

export const entryIndex: v.GenericSchema<number> = described(
  v.pipe(v.number(), v.integer(), v.minValue(0)),
  'the index that queue_next gave, counted from 0',
);
