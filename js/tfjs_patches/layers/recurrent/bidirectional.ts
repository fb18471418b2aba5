// `bidirectional` ignores `backwardLayer` and the states given to `resetStates`. It repeats its output
// at masked steps, as Keras once did, even in a file from a Keras that gives zeros there.
import * as tf from '@tensorflow/tfjs';
import {registry} from '../../registry';
import {
  type Class,
  firstShape,
  type Layer,
  patch,
  serialize,
  type Shapes,
  type Tensors,
  toList,
} from '../classes';
import {isEntry, whenFromKeras} from '../files/keras_files';
import {acceptOptions, afterConstruction, refuse} from '../options';
import type {DroppingCell} from './recurrent_dropout';
import type {Recurrent} from './recurrent_steps';

type Serialized = NonNullable<ReturnType<typeof serialize>>;

interface Bidirectional extends Layer {
  layer: Recurrent;
  forwardLayer: Recurrent;
  backwardLayer: Recurrent;
  mergeMode: string | null;
  /** The config of a backward layer that was given. */
  backward?: Serialized;
  resetStates(states?: Tensors): void;
}

function useBackwardLayer(both: Bidirectional, given: Layer | Serialized): void {
  const {className, config} = (both.backward =
    given instanceof tf.layers.Layer ? serialize(given)! : given);
  const [cls, fromConfig] = registry[className] ?? refuse(both.name, 'backwardLayer', className);
  const layer = fromConfig(cls, config) as Recurrent;
  const agrees = (key: keyof Recurrent) => layer[key] === both.forwardLayer[key];
  if (
    agrees('goBackwards') ||
    !(['stateful', 'returnSequences', 'returnState'] as const).every(agrees)
  ) {
    const advice =
      'It must go the other way, and agree on stateful, returnSequences and returnState';
    refuse(both.name, 'backwardLayer', {}, advice);
  }
  layer.name = `backward_${layer.name}`;
  both.backwardLayer = layer;
}

export function mendBidirectional(): void {
  whenFromKeras('Bidirectional', ({config}, version) => {
    for (const inner of [config.layer, config.backward_layer].filter(isEntry)) {
      if (version.isModern) inner.config.zero_output_for_mask = inner.config.return_sequences;
      // Keras 3 saves the names with the prefixes that tfjs adds.
      if (version.isAtLeast(3))
        inner.config.name = (inner.config.name as string | undefined)?.replace(
          /^(for|back)ward_/,
          '',
        );
    }
  });

  acceptOptions('Bidirectional', 'backwardLayer');
  afterConstruction('Bidirectional', (both: Bidirectional, {backwardLayer}) => {
    if (backwardLayer) useBackwardLayer(both, backwardLayer as Layer | Serialized);
    // The two copies are made from a config, which holds no function.
    const {dropoutFunc} = both.layer.cell as DroppingCell;
    for (const {cell} of [both.forwardLayer, both.backwardLayer])
      (cell as DroppingCell).dropoutFunc ??= dropoutFunc;
  });

  patch(
    'Bidirectional',
    (Original: Class<Bidirectional>) =>
      class extends Original {
        override computeOutputShape(shapes: Shapes) {
          const [[y, ...states], [other, ...otherStates]] = [
            this.forwardLayer,
            this.backwardLayer,
          ].map((layer) => {
            const shape = layer.computeOutputShape(firstShape(shapes));
            return layer.returnState ? shape : [shape];
          }) as [[number[], ...tf.Shape[]], [number[], ...tf.Shape[]]];
          const merged =
            this.mergeMode === 'concat' ? [...y.slice(0, -1), y.at(-1)! + other.at(-1)!] : y;
          const all = [
            ...(this.mergeMode === null ? [y, other] : [merged]),
            ...states,
            ...otherStates,
          ];
          return all.length === 1 ? merged : all;
        }

        override setWeights(weights: tf.Tensor[]) {
          const count = this.forwardLayer.weights.length;
          this.forwardLayer.setWeights(weights.slice(0, count));
          this.backwardLayer.setWeights(weights.slice(count));
        }

        override resetStates(given?: Tensors) {
          const states = given && toList(given);
          const count = toList(this.forwardLayer.cell.stateSize).length;
          this.forwardLayer.resetStates(states?.slice(0, count));
          this.backwardLayer.resetStates(states?.slice(count));
        }

        override getConfig() {
          return {...super.getConfig(), ...(this.backward && {backwardLayer: this.backward})};
        }
      },
  );
}
