// Each example on the Node pages runs, and prints what its page says.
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
  ]) {
    fs.symlinkSync(target, `${project}/node_modules/${name}`);
  }
  return project;
}

for (const name of ['node.md', 'tfjs-node.md', 'images.md']) {
  const page = fs.readFileSync(`${ROOT}docs/${name}`, 'utf8');
  const examples = [...page.matchAll(/```js\n([^]*?)```\n\n```text\n([^]*?)```/g)];

  test(`every example in ${name} has its output`, () => {
    assert.equal(examples.length, page.match(/```js\n/g).length);
  });

  examples.forEach(([, source, output], index) => {
    test(`example ${index + 1} in ${name} prints its output`, (t) => {
      const type = source.startsWith('import') ? 'module' : 'commonjs';
      assert.equal(runScript(source, {type, cwd: makeProject(t)}), output);
    });
  });
}
