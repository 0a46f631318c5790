import { typedRefOf } from '../typed-ref.js';
import type { WaitCheck } from './wait.js';

export const answer: WaitCheck = (task) => {
  const { header } = task;
  if (header.asked === undefined) return undefined;
  return {
    kind: 'answer',
    description: `an answer to: ${header.asked}`,
    remedy: `intray answer ${typedRefOf(task)} "..."`,
  };
};
