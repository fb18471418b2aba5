// In tfjs, `trainable` doesn't reach a model's layers, a recurrent layer's cell, or the variables of a
// layer that is frozen before it is built. The wrappers ignore it as an option.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch} from '../classes';
import {afterConstruction} from '../options';

interface Parent extends Layer {
  layers?: Layer[];
  cells?: Layer[];
  cell?: Layer;
}

/** A sequential model makes a second one of its layers whenever it is compiled, and sets its flag. */
let isRebuilding = false;

export function mendFreezing(): void {
  patch(
    'Model RNN StackedRNNCells',
    (Original: Class<Parent>) =>
      class extends Original {
        override get trainable() {
          return this.trainable_;
        }

        override set trainable(value: boolean) {
          this.trainable_ = value;
          if (isRebuilding) return;
          for (const part of this.layers ?? this.cells ?? [this.cell])
            if (part) part.trainable = value;
        }
      },
  );

  patch(
    'Sequential',
    (Original: Class) =>
      class extends Original {
        override build(shape: tf.Shape) {
          isRebuilding = true;
          try {
            super.build(shape);
          } finally {
            isRebuilding = false;
          }
        }
      },
  );

  patch(
    'Layer',
    (Original: Class) =>
      class extends Original {
        override addWeight(...args: Parameters<Layer['addWeight']>) {
          const weight = super.addWeight(...args);
          if (this.trainable_ === false) weight.trainable = false;
          return weight;
        }
      },
  );

  afterConstruction('RNN StackedRNNCells TimeDistributed Bidirectional', (layer, options) => {
    const inner = Reflect.get(layer, 'layer') as Layer | undefined;
    if (options.trainable === false || inner?.trainable === false) layer.trainable = false;
  });
}
