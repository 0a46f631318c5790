// Loaded into every process that makes the fixture. It sets the clock, and files' times, back by SET_BACK_MS.
const fs = require('node:fs');

const back = Number(process.env.SET_BACK_MS);
const RealDate = Date;

globalThis.Date = class extends RealDate {
  constructor(...args) {
    super(...(args.length > 0 ? args : [RealDate.now() - back]));
  }

  static now() {
    return RealDate.now() - back;
  }
};

for (const name of ['statSync', 'lstatSync', 'fstatSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    const stats = real(...args);
    for (const key of ['mtimeMs', 'ctimeMs']) if (typeof stats?.[key] === 'number') stats[key] -= back;
    return stats;
  };
}
