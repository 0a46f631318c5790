/** Lower-case letters and digits, for unique names. Not for secrets. */
export function randomToken(length: number = 10): string {
  return Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join('');
}

/** A short SHA-256 in hex. The module loads on first use, which keeps it off most commands' start-up. */
export function digest(content: string | Uint8Array, length: number = 16): string {
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(content).digest('hex').slice(0, length);
}
