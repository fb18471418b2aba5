// Whole models on `weft-webgl`.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import {evaluate, passes} from '@tensorflow/tfjs-node/backend';
import {onBackend} from './agreement.mjs';
import {assertModelAgrees, chosenOr, inputsFor, load} from './graph_models.mjs';

async function passesOf(name) {
  const model = await load(name);
  const inputs = inputsFor(name, model);
  evaluate(...inputs);
  const run = () => evaluate(...[model.execute(inputs)].flat());
  run(); // The first makes the plan, and folds its constants on the CPU.
  return passes(run);
}

for (const name of chosenOr(['blazeface', 'facemesh', 'selfie', 'movenet-lightning'])) {
  test(name, (t) => assertModelAgrees(t, name, 'weft-webgl', 'weft'));

  test(`${name} computes nothing on the CPU`, async () => {
    const all = await onBackend('weft-webgl', () => passesOf(name));
    assert.ok(all.some((pass) => pass.name.includes('Convolution')));
    assert.deepEqual(all.filter((pass) => pass.backend !== 'webgl'), []);
  });
}
