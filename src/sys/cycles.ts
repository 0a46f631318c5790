/**
 * The strongly connected components of a graph (Tarjan), each after all that it points to.
 * It keeps its own stack, since a chain may be thousands long.
 */
export function componentsOf<T>(nodes: Iterable<T>, next: (node: T) => T[]): T[][] {
  const components: T[][] = [];
  const order = new Map<T, number>();
  const unplaced: T[] = [];
  const trail: { edges: T[]; own: number; lowest: number; at: number }[] = [];
  const enter = (node: T): void => {
    const own = order.size;
    order.set(node, own);
    trail.push({ edges: [...next(node)], own, lowest: own, at: unplaced.push(node) - 1 });
  };
  for (const start of nodes) {
    if (!order.has(start)) enter(start);
    for (let step = trail.at(-1); step; step = trail.at(-1)) {
      const target = step.edges.pop();
      if (target !== undefined) {
        const seen = order.get(target);
        if (seen === undefined) enter(target);
        else step.lowest = Math.min(step.lowest, seen);
        continue;
      }
      trail.pop();
      const parent = trail.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, step.lowest);
      if (step.lowest < step.own) continue;
      const component = unplaced.splice(step.at);
      for (const node of component) order.set(node, Infinity);
      components.push(component);
    }
  }
  return components;
}

/** One cycle from each group of nodes that lead to one another, in the order in which they do. */
export function cyclesAmong<T>(nodes: Iterable<T>, next: (node: T) => T[]): T[][] {
  return componentsOf(nodes, next).flatMap((component) => {
    const [members, walked] = [new Set(component), new Set<T>()];
    let node = component[0];
    for (; node !== undefined && !walked.has(node); node = next(node).find((other) => members.has(other)))
      walked.add(node);
    return node === undefined ? [] : [[...walked].slice([...walked].indexOf(node))];
  });
}
