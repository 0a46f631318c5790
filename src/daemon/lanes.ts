import TinyQueue from 'tinyqueue';
import { type Head, inRunOrder } from '../queue/order.js';

/** Tasks in the order of their turn, one line per lane. Adding and taking cost log n. */
export class Lanes<T extends Head> {
  private readonly heaps = new Map<string, TinyQueue<T>>();

  /** A task that has gone is not searched for in its heap: it is skipped when its turn comes. */
  constructor(private readonly isCurrent: (head: T) => boolean) {}

  add(lane: string, head: T): void {
    const heap = this.heaps.get(lane) ?? new TinyQueue<T>([], inRunOrder);
    this.heaps.set(lane, heap);
    heap.push(head);
  }

  /** The first in the lane that `accepts` takes. */
  take(lane: string, accepts: (head: T) => boolean): T | undefined {
    const heap = this.heaps.get(lane);
    const passed: T[] = [];
    let head = heap?.pop();
    for (; head && !(this.isCurrent(head) && accepts(head)); head = heap?.pop()) {
      if (this.isCurrent(head)) passed.push(head);
    }
    for (const other of passed) heap?.push(other);
    return head;
  }

  /** The lanes that hold something. */
  names(): string[] {
    for (const [lane, heap] of this.heaps) {
      for (let first = heap.peek(); first && !this.isCurrent(first); first = heap.peek()) heap.pop();
      if (heap.length === 0) this.heaps.delete(lane);
    }
    return [...this.heaps.keys()];
  }

  /** Frees what has gone from behind a task that stays. */
  compact(): void {
    for (const [lane, heap] of this.heaps)
      this.heaps.set(lane, new TinyQueue(heap.data.filter(this.isCurrent), inRunOrder));
  }
}
