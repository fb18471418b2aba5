// A model counts a shared layer's regularizers once for each call, and those within cells and
// wrappers not at all. Keras's `L1` and `L2` are unknown.
import * as tf from '@tensorflow/tfjs';
import {type Layer, layersWithin} from '../layers/classes';
import {type Entry, registry} from '../registry';
import {layersModel, replaceMethods} from './internals';

const hasOwnWay = (layer: Layer) =>
  layer.calculateLosses !== tf.layers.Layer.prototype.calculateLosses &&
  !(layer instanceof tf.LayersModel);

function penaltiesOf(model: Layer): tf.Scalar[] {
  const penalties = layersWithin(model, hasOwnWay).flatMap<() => tf.Scalar | tf.Scalar[]>(
    (layer) => (hasOwnWay(layer) ? () => layer.calculateLosses() : layer.losses),
  );
  return [...new Set(penalties)].flatMap((penalty) => penalty());
}

export function mendRegularizers(): void {
  replaceMethods(layersModel, {
    calculateLosses(this: Layer) {
      return tf.tidy(() => penaltiesOf(this));
    },
  });
  const [type] = registry.L1L2 as Entry;
  for (const name of ['l1', 'l2'] as const) {
    const entry: Entry = [
      type,
      (_, config) => tf.regularizers[name](config as {l1: number; l2: number}),
    ];
    registry[name] ??= entry;
    registry[name.toUpperCase()] ??= entry;
  }
}
