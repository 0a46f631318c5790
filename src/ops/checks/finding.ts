import type { Workplace } from '../../engine/workplace.js';

/** `text` gives the cause and the remedy. A `task` finding is a bad task file; a warning fails nothing. */
export type Finding = { level: 'settings' | 'task' | 'warning'; file: string; text: string };

export type Check = (workplace: Workplace) => Finding[] | Promise<Finding[]>;
