// Some layers ignore `activityRegularizer`, and the rest throw on it even to predict. As in Keras, it
// adds to the loss its value on each of a layer's outputs, divided by the size of the batch.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch, resolve, serialize, toList} from '../classes';
import {afterConstruction, refuse} from '../options';

type Regularizer = ReturnType<typeof resolve>['kernelRegularizer'];

const regularizers = new WeakMap<object, Regularizer>();

/** While a loss is computed: what each layer's calls have added to it. */
let penalties: Map<Layer, tf.Scalar[]> | undefined;

/** Within `f`, the `calculateLosses` of a model includes the activity of the layers that have run. */
export function watchingActivity<T>(f: () => T): T {
  const outer = penalties;
  const own = (penalties = new Map<Layer, tf.Scalar[]>());
  try {
    return f();
  } finally {
    penalties = outer;
    tf.dispose([...own.values()]);
  }
}

function noteOutputs(layer: Layer, outputs: unknown[]): void {
  const regularizer = regularizers.get(layer);
  if (!regularizer || !penalties) return;
  const added = (outputs as tf.Tensor[]).map((y) =>
    tf.keep(tf.tidy(() => tf.divNoNan<tf.Scalar>(regularizer.apply(y), y.shape[0] ?? 1))),
  );
  penalties.set(layer, [...(penalties.get(layer) ?? []), ...added]);
}

function penaltyOf(layer: Layer): tf.Scalar {
  const own = penalties?.get(layer);
  if (own) return tf.sum(tf.stack(own));
  const advice = penalties
    ? 'Within a wrapper or a cell it would have no effect: give it to the outer layer'
    : 'Only fit, trainOnBatch and evaluate compute it';
  return refuse(layer.name, 'activityRegularizer', {}, advice);
}

export function addActivityRegularizers(everyClass: string): void {
  afterConstruction(everyClass, (layer: Layer, {activityRegularizer}) => {
    if (!activityRegularizer) return;
    regularizers.set(layer, resolve({kernelRegularizer: activityRegularizer}).kernelRegularizer);
    Reflect.set(layer, 'activityRegularizer', null);
    layer.addLoss(() => penaltyOf(layer));
  });
  patch(
    'Layer',
    (Original: Class) =>
      class extends Original {
        override apply(...args: Parameters<Layer['apply']>) {
          const outputs = super.apply(...args);
          noteOutputs(this, toList<unknown>(outputs));
          return outputs;
        }
      },
  );
  patch(
    everyClass,
    (Original: Class) =>
      class extends Original {
        override getConfig() {
          const activityRegularizer = serialize(regularizers.get(this));
          return {...super.getConfig(), ...(activityRegularizer && {activityRegularizer})};
        }
      },
  );
}
