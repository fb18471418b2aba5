// A server's life: uploads are decoded and classified, or refused, over and over. It prints how
// much its memory grew, first as it is and then with a leak. It needs --expose-gc.
import assert from 'node:assert/strict';
import v8 from 'node:v8';
import tf from 'weft-node';
import {imageSamples} from './image_samples.mjs';

const uploads = Object.entries(imageSamples())
  .filter(([name]) => name.startsWith('good/') && !name.endsWith('.npy'))
  .map(([, bytes]) => bytes);

const model = tf.sequential({
  layers: [
    tf.layers.conv2d({inputShape: [12, 12, 3], filters: 4, kernelSize: 3, activation: 'relu'}),
    tf.layers.globalAveragePooling2d({}),
    tf.layers.dense({units: 3, activation: 'softmax'}),
  ],
});

function serve(rounds, onImage = () => {}) {
  for (let round = 0; round < rounds; round++) {
    const upload = uploads[round % uploads.length];
    const part = upload.subarray(0, upload.length >> 2);
    if (round % 3 === 0) assert.throws(() => tf.node.decodeImage(part), /damaged/);
    tf.tidy(() => {
      const image = tf.node.decodeImage(upload, 3, 'int32', false);
      onImage(image);
      const input = tf.image.resizeBilinear(image, [12, 12]).div(255).expandDims();
      const [a, b, c] = model.predict(input).dataSync();
      assert.ok(Math.abs(a + b + c - 1) < 1e-5);
    });
  }
}

/** Less the empty part of V8's heap, which swells and shrinks by megabytes as V8 sees fit. */
function resident() {
  // One collection leaves pages that V8 no longer counts, but has yet to give back.
  for (let i = 0; i < 3; i++) globalThis.gc();
  const heap = v8.getHeapStatistics();
  return process.memoryUsage.rss() - (heap.total_physical_size - heap.used_heap_size);
}

function growthDuring(f) {
  const before = resident();
  f();
  return resident() - before;
}

// Over the first such run V8 compiles the hot code, and its own memory reaches its high-water mark.
serve(10000);
const usual = growthDuring(() => serve(10000));
// As much as half of those rounds' images.
const leaking = growthDuring(() => serve(500, (image) => tf.keep(image.tile([10, 1, 1]))));
console.log(JSON.stringify({usual, leaking}));
