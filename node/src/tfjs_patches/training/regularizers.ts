// A model counts a shared layer's regularizers once for each call, and those within cells and
// wrappers not at all. Keras's `L1` and `L2` are unknown.
import * as tf from '@tensorflow/tfjs';
import {type Entry, registry} from '../loading/registry';
import {layersModel, replaceMethods} from './internals';

type Layer = tf.layers.Layer;

const PARTS = ['layers', 'cell', 'cells', 'layer', 'forwardLayer', 'backwardLayer'];

function penaltiesOf(model: Layer): tf.Scalar[] {
  const [layers, penalties] = [new Set([model]), new Set<() => tf.Scalar | tf.Scalar[]>()];
  for (const layer of layers) {
    const hasOwnWay = layer.calculateLosses !== tf.layers.Layer.prototype.calculateLosses;
    if (hasOwnWay && !(layer instanceof tf.LayersModel)) {
      penalties.add(() => layer.calculateLosses());
      continue;
    }
    for (const penalty of layer.losses) penalties.add(penalty);
    for (const part of PARTS.flatMap((name) => Reflect.get(layer, name) as unknown)) {
      if (part instanceof tf.layers.Layer) layers.add(part);
    }
  }
  return [...penalties].flatMap((penalty) => penalty());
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
