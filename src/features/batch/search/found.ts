export type Found = { url: string; title: string };

/** A search that finds more is refused, not cut short. */
export const MAX_FOUND = 999;
export const TOO_MANY: string = `The search finds more than ${MAX_FOUND} issues. Narrow it.`;
