// The office that the released version left in mid-work, in June 2024. make.ts says what is in it.
import fs from 'node:fs';
import { projectRoot, TestOffice } from '../support/office.js';
import { makeRepositories } from './repositories.js';

const fixture = JSON.parse(fs.readFileSync(`${import.meta.dirname}/office.json`, 'utf8'));

export const ids: Record<string, string> = fixture.ids;
export const slackMessages = () => structuredClone(fixture.slackMessages);

/** As if the daemon had been killed here, so that it is seen to be dead at once. Off Linux, that takes half a minute. */
function thisMachine() {
  if (process.platform !== 'linux') return 'another 1';
  const boot = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return `${boot} ${fs.readlinkSync('/proc/self/ns/pid').replaceAll(/\D/g, '')}`;
}

export function releasedOffice() {
  const office = new TestOffice({});
  const places = {
    '<office>': office.root,
    '<package>': projectRoot,
    '<node>': process.execPath,
    '<machine>': thisMachine(),
    '<rest of machine>': thisMachine().slice(1),
  };
  const files = Object.entries<string | null>(fixture.files);
  for (const [file, text] of files) {
    if (text === null) fs.mkdirSync(office.path(file), { recursive: true });
    else
      office.write(
        file,
        text.replaceAll(/<[a-z ]+>/g, (name) => places[name] ?? name),
      );
  }
  const killedAt = new Date(fixture.killedAt);
  for (const [file] of files) fs.utimesSync(office.path(file), killedAt, killedAt);
  makeRepositories(office.root);
  // The slow role's runs wait for this.
  office.write('go', '');
  return office;
}
