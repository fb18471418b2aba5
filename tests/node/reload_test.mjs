// Loading the package as test runners and hot reloaders do: again, in a sandbox, with one addon.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {createRequire} from 'node:module';
import {test} from 'node:test';
import vm from 'node:vm';
import tf from 'weft-node';

const entry = createRequire(import.meta.url).resolve('weft-node');
/** Its built-in classes are its own, as in Jest. */
const sandbox = vm.createContext({Buffer});
const modules = new Map();

function requireInSandbox(name, from = entry) {
  if (!name.startsWith('.') || name.endsWith('.node')) return createRequire(from)(name);
  const file = createRequire(from).resolve(name);
  if (!modules.has(file)) {
    const module = {exports: {}};
    modules.set(file, module);
    const source = fs.readFileSync(file, 'utf8');
    const parameters = ['module', 'exports', 'require'];
    const run = vm.compileFunction(source, parameters, {parsingContext: sandbox});
    run(module, module.exports, (each) => requireInSandbox(each, file));
  }
  return modules.get(file).exports;
}

const x = tf.tensor([1, 2]).add(1);
requireInSandbox('./backend');

test('the first copy still works, and the two can take turns', async () => {
  for (const [factor, backend] of ['tensorflow', 'weft', 'tensorflow', 'weft'].entries()) {
    await tf.setBackend(backend);
    assert.deepEqual([...x.mul(factor).dataSync()], [2 * factor, 3 * factor]);
  }
});

test("the second copy's evaluate serves the first copy's backend", async () => {
  await tf.setBackend('tensorflow');
  const {evaluate, passes} = requireInSandbox('./backend');
  const y = tf.tensor1d(new Float32Array(1000)).exp();
  assert.deepEqual(passes(() => evaluate(y)).map(({name}) => name), ['Exp']);
});

test("the sandbox's errors and its images' shapes are of its own classes", async () => {
  await tf.setBackend('weft');
  const call = () => tf.engine().runKernel('LeakyRelu', {x}, {alpha: 'a'});
  assert.throws(call, {message: /^LeakyRelu: attribute 'alpha' must be/});
  assert.throws(call, vm.runInContext('Error', sandbox));
  const png = await tf.node.encodePng(tf.ones([2, 3, 1]));
  const {shape} = requireInSandbox('./images').decodeImage(png);
  assert.ok(shape instanceof vm.runInContext('Array', sandbox));
});
