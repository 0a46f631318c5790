import { timingSafeEqual } from 'node:crypto';
import { digest } from '../random.js';

/** The time that it takes says nothing about the secret. */
export function isSame(given: string | undefined, secret: string): boolean {
  return timingSafeEqual(Buffer.from(digest(given ?? '', 64)), Buffer.from(digest(secret, 64)));
}
