// A recurrent layer ignores `zeroOutputForMask`, `constants` and `inputDim`, warns of `unroll` at each
// call, gives its initial state as the output of masked first steps, and can't mask a `convLstm2d`.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  type Layer,
  onlyInput,
  patch,
  type Tensors,
  toList,
} from '../classes';
import {acceptOptions, addOptions, beforeConstruction, refuse} from '../options';
import {runFused} from './fused_sequence';

export interface Cell extends Layer {
  stateSize: number | number[];
  cells?: Cell[];
}

export interface Recurrent extends Layer {
  cell: Cell;
  returnSequences: boolean;
  returnState: boolean;
  goBackwards: boolean;
  zeroOutputForMask: boolean;
  ignoresMask: boolean;
  states_: tf.Tensor[] | null;
  getInitialState(x: tf.Tensor): tf.Tensor[];
  resetStates(states?: Tensors | null): void;
}

export const RECURRENT = 'RNN SimpleRNN GRU LSTM ConvLSTM2D';

/** A step's mask has a flag for each example, or for each of its rows. */
function select(mask: tf.Tensor, kept: tf.Tensor, masked: tf.Tensor): tf.Tensor {
  const flags = tf.reshape(
    mask,
    kept.shape.map((_, axis) => mask.shape[axis] ?? 1),
  );
  return tf.where(flags, kept, masked);
}

/** Returns the output, whose steps are in the order that they were taken, and the last states. */
function runSteps(
  layer: Recurrent,
  x: tf.Tensor,
  initial: tf.Tensor[],
  mask: tf.Tensor | undefined,
  training?: boolean,
) {
  const steps = [...tf.unstack(x, 1).entries()];
  const masks = mask && tf.unstack(tf.cast(mask, 'bool'), 1);
  const outputs: tf.Tensor[] = [];
  let states = initial;
  for (const [t, input] of layer.goBackwards ? steps.reverse() : steps) {
    const [output, ...next] = tf.tidy(() => {
      const results = layer.cell.call([input, ...states], {training}) as tf.Tensor[];
      if (!masks) return results;
      const last = layer.zeroOutputForMask ? undefined : outputs.at(-1);
      const before = [last ?? tf.zerosLike(results[0]!), ...states];
      return results.map((result, i) => select(masks[t]!, result, before[i]!));
    });
    outputs.push(output!);
    states = next;
  }
  return {y: layer.returnSequences ? tf.stack(outputs, 1) : outputs.at(-1)!, states};
}

export function mendRecurrentSteps(): void {
  addOptions(RECURRENT, {zeroOutputForMask: false, ignoresMask: false});
  acceptOptions(RECURRENT, 'inputLength');
  beforeConstruction('RNN SimpleRNN GRU LSTM', (options) => {
    if (options.inputDim) options.inputShape ??= [options.inputLength ?? null, options.inputDim];
  });
  // As in the other recurrent layers, and as tfjs documents it.
  beforeConstruction('SimpleRNN SimpleRNNCell', (options) => {
    if (options.activation === null) options.activation = 'linear';
  });

  patch(
    'RNN',
    (Original: Class<Recurrent>) =>
      class extends Original {
        override call(inputs: Tensors, given?: CallOptions) {
          const options = given ?? {};
          if (options.constants) refuse(this.name, 'constants', {});
          return tf.tidy(() => {
            const x = onlyInput(this, inputs);
            const initial =
              options.initialState ?? (this.stateful ? this.states_! : this.getInitialState(x));
            const count = toList(this.cell.stateSize).length;
            if (initial.length !== count) {
              throw new Error(
                `${this.name} has ${count} states, but got ${initial.length} initial ones`,
              );
            }
            const mask = this.ignoresMask ? undefined : (options.mask ?? undefined);
            const run = [this, x, initial, mask, options.training] as const;
            const {y, states} = runFused(...run) ?? runSteps(...run);
            if (this.stateful) this.resetStates(states);
            // A cell's output is often its first state, but each result has a mask and an owner of its own.
            return this.returnState ? [y, ...states.map((state) => state.clone())] : y;
          });
        }
      },
  );
}
