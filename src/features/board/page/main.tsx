import { render } from 'preact';
import { SECOND } from '../../../sys/clock.js';
import { takeTokenFromLink } from './api.js';
import { App } from './app.js';
import { follow, type Live } from './live.js';
import { loadMarkdown } from './parts/markdown.js';
import { applyTheme } from './theme.js';

takeTokenFromLink();
let live: Live = { link: 'connecting' };
const draw = (): void => render(<App {...live} />, document.body);
// Asking comes first, and an empty frame is drawn only if the answer is slow, since drawing it would delay the answer.
const impatience = setTimeout(draw, SECOND / 2);
void follow((update) => {
  clearTimeout(impatience);
  live = update(live);
  draw();
});
applyTheme();
setTimeout(loadMarkdown, SECOND);
