// Each example in JavaScript, on any page, runs, and prints what its page says.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import {makeFolder} from './folder.mjs';
import {ROOT, runScript} from './script.mjs';

/** A project that has tfjs, and this checkout under both of its names. */
function makeProject(t) {
  const project = makeFolder(t);
  fs.mkdirSync(`${project}/node_modules/@tensorflow`, {recursive: true});
  for (const [name, target] of [
    ['weft-node', ROOT],
    ['@tensorflow/tfjs-node', ROOT],
    ['@tensorflow/tfjs', `${ROOT}node_modules/@tensorflow/tfjs`],
    ['@tensorflow/tfjs-core', `${ROOT}node_modules/@tensorflow/tfjs-core`],
  ]) {
    fs.symlinkSync(target, `${project}/node_modules/${name}`);
  }
  return project;
}

const pages = fs.readdirSync(`${ROOT}docs`).map((name) => `docs/${name}`);
const examples = ['README.md', ...pages]
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) => {
    const blocks = [...fs.readFileSync(ROOT + page, 'utf8').matchAll(/^```(.*)\n([^]*?)^```$/gm)];
    return blocks.flatMap(([, language, source], index) => {
      const [, next, text] = blocks[index + 1] ?? [];
      const output = next === 'text' ? text : '';
      return language === 'js' ? [{name: `block ${index + 1} of ${page}`, source, output}] : [];
    });
  });

test('the pages have examples', () => assert.ok(examples.length > 5));

for (const {name, source, output} of examples) {
  test(`${name} prints its output`, (t) => {
    const type = /^import /m.test(source) ? 'module' : 'commonjs';
    assert.equal(runScript(source, {type, cwd: makeProject(t)}), output);
  });
}
