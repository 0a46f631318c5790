import { distance } from 'fastest-levenshtein';

/** The choice that `word` is most likely a typo for. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  const allowed = word.length < 4 ? 1 : Math.max(2, Math.floor(word.length / 3));
  const ranked = choices.map((choice) => ({ choice, cost: distance(word.toLowerCase(), choice.toLowerCase()) }));
  return ranked.filter(({ cost }) => cost <= allowed).sort((a, b) => a.cost - b.cost)[0]?.choice;
}

/** A sentence to follow a complaint about `word`: the near miss, or else all the choices. */
export function didYouMean(word: string, choices: readonly string[]): string {
  const near = nearest(word, choices);
  if (near) return `Did you mean "${near}"?`;
  return choices.length > 0 ? `Choose from: ${choices.join(', ')}.` : 'There are none yet.';
}

/** Stricter than `nearest`: one letter is wrong, missing or extra, or two are swapped. */
export function isMisspellingOf(word: string, meant: string): boolean {
  const letters = (text: string): string => [...text].sort().join('');
  return (
    Math.abs(word.length - meant.length) <= 1 && distance(word, meant) <= (letters(word) === letters(meant) ? 2 : 1)
  );
}
