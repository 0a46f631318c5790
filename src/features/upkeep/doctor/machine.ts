// Whether the machine can hold an office: its filesystem, its disk and its watch limits.

import fs from 'node:fs';
import path from 'node:path';
import { diskPauseOf } from '../../../engine/pauses.js';
import type { Workplace } from '../../../engine/workplace.js';
import type { Office } from '../../../office/office.js';
import { LIVE_STATES } from '../../../queue/layout.js';
import { hasCode, messageOf, tolerating } from '../../../sys/errors.js';
import { isMemoryMount, isNetworkMount, type Mount, mountOf, spaceAt } from '../../../sys/filesystem.js';
import { readText, stat } from '../../../sys/read.js';
import { formatSize } from '../../../sys/units.js';
import { fault, fine, type Problem, warning } from '../../../task/problem.js';
import { leastFreeBytes, shortageOf } from '../disk.js';

export function filesystem({ office, layout }: Workplace): Problem[] {
  const shared = path.dirname(layout.tasks);
  const used = [shared, ...LIVE_STATES.map((state) => layout[state]), layout.archive, layout.state, layout.run].filter(
    (directory) => stat(directory),
  );
  const apart = used.filter((directory) => stat(directory)?.dev !== stat(shared)?.dev);
  const locked = used.filter(
    (directory) => !tolerating(['EACCES', 'EROFS', 'EPERM'], () => fs.accessSync(directory, fs.constants.W_OK) ?? true),
  );
  return [
    aboutMount(office, mountOf(fs.realpathSync(shared))),
    ...apart.map((directory) =>
      fault('filesystem', `${directory} is on another filesystem than ${shared}`, 'keep all of _shared/ on one'),
    ),
    ...locked.map((directory) =>
      fault('filesystem', `${directory} cannot be written`, 'check its owner, and that it is not mounted read-only'),
    ),
  ];
}

export function aboutMount(office: Office, mount: Mount | undefined): Problem {
  const text = `The office is on ${mount ? `${mount.type}, mounted at ${mount.point}` : 'a filesystem of unknown type'}`;
  if (isNetworkMount(mount) && !office.companyFile.read().value?.shared)
    return warning('filesystem', `${text}, where others' changes send no events`, 'add "shared: true" to COMPANY.md');
  if (isMemoryMount(mount))
    return warning('filesystem', `${text}, which a restart empties`, 'move the office to a disk');
  return fine('filesystem', text);
}

/** A disk that is full already is reported with what needs a person. */
export function disk(workplace: Workplace): Problem[] {
  if (shortageOf(workplace) || diskPauseOf(workplace.layout)) return [];
  const { free, total } = spaceAt(path.dirname(workplace.layout.tasks));
  const least = leastFreeBytes(workplace, total);
  const text = `${formatSize(free)} is free; the office pauses below ${formatSize(least)}`;
  return [free < 5 * least ? warning('disk', text, 'make room, or lower "keep:" in COMPANY.md') : fine('disk', text)];
}

/** The limits are per user and other programs use them up, so only trying tells. */
export function watching({ layout }: Workplace): Problem[] {
  try {
    fs.watch(layout.root).close();
  } catch (error) {
    const [limit, enough] = hasCode(error, 'ENOSPC') ? ['max_user_watches', 524288] : ['max_user_instances', 1024];
    const remedy = process.platform === 'linux' ? `sudo sysctl fs.inotify.${limit}=${enough}` : 'raise "ulimit -n"';
    return [warning('watching', `No folder can be watched, so new tasks are seen later (${messageOf(error)})`, remedy)];
  }
  const [folders, processes] = ['watches', 'instances'].map((name) =>
    readText(`/proc/sys/fs/inotify/max_user_${name}`)?.trim(),
  );
  const limits = folders ? ` (the limits are ${folders} folders and ${processes} watchers)` : '';
  return [fine('watching', `Folders can be watched${limits}`)];
}
