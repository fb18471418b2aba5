// upscaler's entry for Node, with its default model, on that model's picture.
import assert from 'node:assert/strict';
import {createRequire} from 'node:module';
import {test} from 'node:test';
import * as tf from '@tensorflow/tfjs-node';
import {assertAgreesWithWasm} from './agreement.mjs';
import {readPackageFile} from './samples.mjs';

// It exports this entry to CommonJS only.
const Upscaler = createRequire(import.meta.url)('upscaler/node');
const FLOWER = readPackageFile('@upscalerjs/default-model/assets/fixture.png');

async function upscale(options) {
  const upscaler = new Upscaler();
  const small = tf.node.decodeImage(FLOWER, 3);
  const large = await upscaler.upscale(small, {output: 'tensor', ...options});
  assert.deepEqual(large.shape, [256, 256, 3]);
  const pixels = await large.data();
  tf.dispose([small, large]);
  await upscaler.dispose();
  return {pixels};
}

test('the whole picture', (t) => assertAgreesWithWasm(t, () => upscale({})));
test('in patches', (t) => assertAgreesWithWasm(t, () => upscale({patchSize: 48, padding: 4})));
