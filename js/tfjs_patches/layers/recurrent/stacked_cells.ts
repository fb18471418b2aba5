// `stackedRNNCells.setWeights` hands each cell the weights of those after it.
import * as tf from '@tensorflow/tfjs';
import {type Class, patch} from '../classes';

export function mendStackedCells(): void {
  patch(
    'StackedRNNCells',
    (Original: Class) =>
      class extends Original {
        override setWeights(weights: tf.Tensor[]) {
          tf.layers.Layer.prototype.setWeights.call(this, weights);
        }
      },
  );
}
