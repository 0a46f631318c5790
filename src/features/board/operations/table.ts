import { overview } from './overview.js';
import { search } from './search.js';
import { timeline } from './timeline.js';

export const boardOperations = { overview, search, timeline };
