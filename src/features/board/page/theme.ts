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
