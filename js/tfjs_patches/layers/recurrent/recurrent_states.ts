// A stateful layer keeps the states of every training step, and leaks the last when it is disposed of.
import * as tf from '@tensorflow/tfjs';
import {type Class, layersWithin, patch, type Tensors, toList} from '../classes';
import type {Recurrent} from './recurrent_steps';

interface Stateful extends Recurrent {
  computeSingleOutputShape?(shape: tf.Shape): tf.Shape;
}

function stateShapes(layer: Stateful): number[][] {
  const input = layer.inputSpec[0]!.shape!;
  const [batch] = input;
  if (!batch) throw new Error(`${layer.name} is stateful, so its input needs a fixed batch size`);
  const image = layer.computeSingleOutputShape?.(input).slice(2) as number[] | undefined;
  return toList(layer.cell.stateSize).map((size) => [batch, ...(image ?? [size])]);
}

export function mendRecurrentStates(): void {
  patch(
    'RNN ConvLSTM2D',
    (Original: Class<Stateful>) =>
      class extends Original {
        override resetStates(given?: Tensors | null) {
          if (!this.stateful) throw new Error(`resetStates: ${this.name} is not stateful`);
          const shapes = stateShapes(this);
          const states = given ? toList(given) : undefined;
          const [wanted, got] = [shapes, states?.map((state) => state.shape) ?? shapes].map((s) =>
            JSON.stringify(s),
          );
          if (got !== wanted)
            throw new Error(`${this.name} has states of the shapes ${wanted}, but got ${got}`);
          const old = this.states_;
          // A `fill` takes no memory until it is read, so a tiny file can't ask for vast states.
          this.states_ = shapes.map((shape, i) => tf.keep(states?.[i]!.clone() ?? tf.fill(shape, 0)));
          tf.dispose(old ?? []);
        }
      },
  );

  patch(
    'RNN TimeDistributed Bidirectional',
    (Original: Class) =>
      class extends Original {
        override disposeWeights() {
          for (const layer of layersWithin(this)) tf.dispose((layer as Recurrent).states_ ?? []);
          return super.disposeWeights();
        }
      },
  );
}
