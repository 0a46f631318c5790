// A preload that deletes the process's own desk, as recovery would, just before its Nth call on a path in that desk.
const fs = require('node:fs');

const { at, part, log } = JSON.parse(process.env.REMOVE_DESK);
const OWN_DESK = new RegExp(`^.*/desks/${process.pid}-\\w+`);
const CALLS = 'mkdir mkdirSync openSync renameSync rmdir statSync utimesSync writeFileSync'.split(' ');
let count = 0;

delete process.env.NODE_OPTIONS;
for (const name of CALLS) {
  const real = fs[name];
  fs[name] = (file, ...rest) => {
    const desk = OWN_DESK.exec(String(file))?.[0];
    if (desk && ++count === at) {
      fs.rmSync(desk + part, { recursive: true, force: true });
      fs.writeFileSync(log, `${name} ${file}`);
    }
    return real(file, ...rest);
  };
}
