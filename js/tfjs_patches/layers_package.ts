// What tfjs exports from tfjs-layers are getters, so they are replaced in that package.
import {createRequire} from 'node:module';
import type * as tf from '@tensorflow/tfjs';

const fromTfjs = createRequire(require.resolve('@tensorflow/tfjs'));

export const layersPackage = fromTfjs('@tensorflow/tfjs-layers') as {
  loadLayersModel: typeof tf.loadLayersModel;
  EarlyStopping: typeof tf.EarlyStopping;
};
