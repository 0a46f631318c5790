// A short cut past the YAML parser for the headers that intray writes. It halves what `ls` spends on a long queue.

/** A key in lower case, and words or a quoted string in which nothing means anything to YAML. */
const SIMPLE_LINE =
  /([a-z][a-z_]{0,99}): (?:(\w|[\w\u3041-\u9fff][ !$-~\u3001-\u9fff]*[!$-~\u3001-\u9fff])|"([ !$-[\]-~\u3001-\u9fff]+)")\n/y;

/** What the parser would give, or undefined unless every line is a simple one. */
export function readSimpleHeader(frontmatter: string): Record<string, string> | undefined {
  const data: Record<string, string> = {};
  for (SIMPLE_LINE.lastIndex = 0; SIMPLE_LINE.lastIndex < frontmatter.length; ) {
    const line = SIMPLE_LINE.exec(frontmatter);
    const [key, value] = [line?.[1] ?? '', line?.[2] ?? line?.[3] ?? ''];
    if (!line || key in data || value.toLowerCase() === 'null') return undefined;
    data[key] = value;
  }
  return data;
}
