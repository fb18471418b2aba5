import fs from 'node:fs';
import {tmpdir} from 'node:os';
import path from 'node:path';

/** A new folder that holds these files, and is removed after the test `t`. */
export function makeFolder(t, files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'weft-')));
  t.after(() => fs.rmSync(folder, {recursive: true}));
  for (const [name, contents] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), {recursive: true});
    fs.writeFileSync(path.join(folder, name), contents);
  }
  return folder;
}
