// nsfwjs's three bundled models. It ships no picture, so it is shown one of face-api's.
import {test} from 'node:test';
import * as tf from '@tensorflow/tfjs-node';
import * as nsfwjs from 'nsfwjs';
import {assertAgreesWithWasm} from './agreement.mjs';
import {groupPhoto} from './samples.mjs';

async function classify(name) {
  const model = await nsfwjs.load(name);
  const photo = tf.node.decodeImage(groupPhoto(2), 3);
  const classes = await model.classify(photo);
  photo.dispose();
  model.dispose();
  // Each class is an output of its own, so that the unlikely ones are held to the bound too.
  return Object.fromEntries(classes.map(({className, probability}) => [className, probability]));
}

for (const name of ['MobileNetV2', 'MobileNetV2Mid', 'InceptionV3']) {
  test(name, (t) => assertAgreesWithWasm(t, () => classify(name)));
}
