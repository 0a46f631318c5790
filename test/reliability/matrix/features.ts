// A feature joins the crash matrix with a crash-scenarios.ts in its own test folder.
import type { Scenario } from './matrix.js';

/** `onceFailed` has, by scenario, the cases that the quick form of the matrix always runs. */
type Contribution = { scenarios: Scenario[]; onceFailed?: Record<string, RegExp> };

const found = Object.values(import.meta.glob<Contribution>('../../*/crash-scenarios.ts', { eager: true }));

export const featureScenarios = found.flatMap(({ scenarios }) => scenarios);
export const onceFailedInFeatures = Object.assign({}, ...found.map(({ onceFailed }) => onceFailed));
