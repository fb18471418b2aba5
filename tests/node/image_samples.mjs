import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import {tmpdir} from 'node:os';
import path from 'node:path';
import {ROOT} from './script.mjs';

/** The files that tests/formats/image/samples.py writes, by their paths in its folder. */
export function imageSamples() {
  const folder = fs.mkdtempSync(path.join(tmpdir(), 'weft-'));
  try {
    // The system's Python comes first, because that is where its packages put Pillow.
    const env = {...process.env, PATH: `/usr/bin:${process.env.PATH}`};
    execFileSync('python3', ['-B', `${ROOT}tests/formats/image/samples.py`, folder], {env});
    const names = fs.readdirSync(folder, {recursive: true}).filter((name) => name.includes('.'));
    return Object.fromEntries(names.map((name) => [name, fs.readFileSync(`${folder}/${name}`)]));
  } finally {
    fs.rmSync(folder, {recursive: true});
  }
}
