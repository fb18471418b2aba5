// @vladmandic/human's entry for Node, on its own samples, against its entry for wasm.
import assert from 'node:assert/strict';
import {createRequire} from 'node:module';
import path from 'node:path';
import {test} from 'node:test';
import * as tf from '@tensorflow/tfjs-node';
import {Human} from '@vladmandic/human';
import {assertAgree, onBackend} from './agreement.mjs';
import {humanSample, packageUrl} from './samples.mjs';

const require = createRequire(import.meta.url);
const {Human: WasmHuman} = require('./node_modules/@vladmandic/human/dist/human.node-wasm.js');

const ON = {enabled: true};
const CONFIG = {
  modelBasePath: packageUrl('@vladmandic/human/models/').href,
  cacheSensitivity: 0,
  face: {antispoof: ON, liveness: ON},
  object: ON,
};

// Left to choose its backend: it takes wasm unless it recognises tfjs-node's.
const onWeft = new Human(CONFIG);
const onWasm = new WasmHuman({
  ...CONFIG,
  backend: 'wasm',
  wasmPath: path.dirname(require.resolve('@tensorflow/tfjs-backend-wasm')) + path.sep,
});

const scores = (found) => found.map(({score}) => score);

const OUTPUTS = {
  face: ({face: [face]}) => ({
    box: face.boxRaw,
    scores: [face.boxScore, face.faceScore, face.genderScore, face.real, face.live],
    mesh: face.meshRaw,
    age: face.age,
    emotions: scores(face.emotion),
    embedding: face.embedding,
  }),
  body: ({body: [body], hand, object}) => ({
    joints: body.keypoints.map(({positionRaw}) => positionRaw),
    jointScores: scores(body.keypoints),
    hands: hand.map(({boxRaw}) => boxRaw),
    fingers: hand.map(({keypoints}) => keypoints),
    objects: object.map(({boxRaw}) => boxRaw),
    objectScores: scores(object),
  }),
};

async function detect(human, sample) {
  const picture = tf.node.decodeImage(humanSample(sample), 3);
  const result = await human.detect(picture);
  picture.dispose();
  assert.equal(result.error, null);
  return OUTPUTS[sample](result);
}

for (const sample of Object.keys(OUTPUTS)) {
  test(sample, async (t) => {
    const actual = await onBackend('tensorflow', () => detect(onWeft, sample));
    assertAgree(t, actual, await onBackend('wasm', () => detect(onWasm, sample)));
  });
}
