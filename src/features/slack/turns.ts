/** Steps with the same name run one after another; those with different names run side by side. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  take<T>(name: string, step: () => Promise<T>): Promise<T> {
    const result = (this.last.get(name) ?? Promise.resolve()).then(step);
    const forget = (): void => void (this.last.get(name) === turn && this.last.delete(name));
    const turn: Promise<void> = result.then(forget, forget);
    this.last.set(name, turn);
    return result;
  }

  pending(): Promise<unknown>[] {
    return [...this.last.values()];
  }
}
