// Keyboard shortcuts, and the dialogs and theme that they share with the header's buttons.
export const SHORTCUTS: Record<string, { help: string; run(): void }> = {
  1: { help: 'Now', run: () => location.assign('#/') },
  2: { help: 'Tasks', run: () => location.assign('#/tasks') },
  3: { help: 'Cost', run: () => location.assign('#/cost') },
  n: { help: 'New task', run: () => openDialog('new-task') },
  '/': { help: 'Search', run: () => document.getElementById('search')?.focus() },
  j: { help: 'Next task; Enter opens it', run: () => step(1) },
  k: { help: 'Previous task', run: () => step(-1) },
  t: { help: 'Light or dark', run: toggleTheme },
  '?': { help: 'These keys', run: () => openDialog('keys') },
};

export function onKey(event: KeyboardEvent): void {
  // While Japanese is being composed, Enter and Escape belong to the input method.
  if (event.isComposing) return;
  const field = (event.target as HTMLElement).closest<HTMLInputElement>('input, textarea, select');
  const isChord = event.ctrlKey || event.metaKey;
  if (field && isChord && event.key === 'Enter') field.form?.requestSubmit();
  if (field && event.key === 'Escape') field.blur();
  const shortcut = SHORTCUTS[event.key];
  if (!shortcut || field || isChord || event.altKey || document.querySelector('dialog[open]')) return;
  event.preventDefault();
  shortcut.run();
}

export function openDialog(id: string): void {
  document.getElementById(id)?.dispatchEvent(new Event('wanted'));
}

function step(by: number): void {
  const links = [...document.querySelectorAll<HTMLElement>('main a[href^="#/task/"]')];
  const at = links.indexOf(document.activeElement as HTMLElement);
  links[at < 0 ? 0 : at + by]?.focus();
}

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem('theme') ?? '';
}

/** Switching back to what the system asks for follows the system again. */
export function toggleTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if ((localStorage.getItem('theme') ?? system) !== system) localStorage.removeItem('theme');
  else localStorage.setItem('theme', system === 'dark' ? 'light' : 'dark');
  applyTheme();
}
