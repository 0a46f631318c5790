import type { Scene } from './scene.js';

/** Has the check before landing add a line to the file `checks`, and wait for `office.open('land')`. */
export function gateLanding(scene: Scene) {
  const [checks, gate] = [scene.office.path('checks'), scene.office.path('gate-land')];
  scene.configure({
    verify: `case $PWD in */landing/*) echo >> ${checks}; until [ -e ${gate} ]; do sleep 0.02; done;; esac`,
  });
  return scene;
}
