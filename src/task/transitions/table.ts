import { approve, reject } from './approve.js';
import { finish } from './finish.js';
import {
  alert,
  amend,
  answer,
  archive,
  cancel,
  discard,
  interrupt,
  note,
  passUp,
  reassign,
  retry,
  review,
  start,
} from './moves.js';

export const transitions = {
  alert,
  amend,
  answer,
  approve,
  archive,
  cancel,
  discard,
  finish,
  interrupt,
  note,
  passUp,
  reassign,
  reject,
  retry,
  review,
  start,
};

type Transitions = typeof transitions;

export type TaskEvent = {
  [Type in keyof Transitions]: { type: Type } & Parameters<Transitions[Type]>[1];
}[keyof Transitions];
