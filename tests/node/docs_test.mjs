// Each example on the Node page runs, and prints what the page says.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';
import {ROOT, runScript} from './script.mjs';

const page = readFileSync(`${ROOT}docs/node.md`, 'utf8');
const examples = [...page.matchAll(/```js\n([^]*?)```\n\n```text\n([^]*?)```/g)];

test('every example has its output', () => {
  assert.equal(examples.length, page.match(/```js/g).length);
});

examples.forEach(([, source, output], index) => {
  test(`example ${index + 1} prints its output`, () => {
    const type = source.startsWith('import') ? 'module' : 'commonjs';
    assert.equal(runScript(source, {type}), output);
  });
});
