// A script for several conversations at once.
import type { ModelRequest, Step } from './model-server.js';

/** A step may be worked out from the ids that `delegate` has returned. */
type Line = Step | ((ids: string[]) => Step | Promise<Step>);

/** Each part has its own steps. A request's part is the last PART-name in it, unless its role is a part itself. */
export function byPart(parts: Record<string, Line[]>) {
  const seen: Record<string, string[]> = {};
  const script = ({ text }: ModelRequest) => {
    const role = /You are the role \\"([\w-]+)\\"/.exec(text)[1];
    const part = role in parts ? role : ([...text.matchAll(/PART-(\w+)/g)].at(-1)?.[1] ?? role);
    seen[part] = [...(seen[part] ?? []), text];
    const step = parts[part]?.[seen[part].length - 1] ?? { status: 400, error: { message: `No step for ${part}` } };
    const ids = [...text.matchAll(/\\"id\\": ?\\"([\w-]+)\\"/g)].map(([, id]) => id);
    return typeof step === 'function' ? step(ids) : step;
  };
  return { script, seen };
}

export const delegate = (role: string, title: string, more = {}) => ({
  mcp: 'delegate',
  input: { role, title, ...more },
});
