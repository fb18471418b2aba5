// `gru` throws on `resetAfter`, which is Keras's default, and its recurrent dropout also hits the
// state that is carried to the next step.
import * as tf from '@tensorflow/tfjs';
import {type Activation, type CallOptions, type Class, type Layer, patch} from '../classes';
import {addOptions, afterConstruction} from '../options';
import type {DroppingCell} from './recurrent_dropout';

interface GruCell extends DroppingCell {
  units: number;
  resetAfter: boolean;
  kernel: tf.LayerVariable;
  recurrentKernel: tf.LayerVariable;
  bias: tf.LayerVariable | null;
  activation: Activation;
  recurrentActivation: Activation;
}

function drop(cell: GruCell, x: tf.Tensor, which: 'dropout' | 'recurrentDropout'): tf.Tensor {
  if (cell[which] === 0 || cell[which] === 1) return x;
  const draw = () => (cell.dropoutFunc ?? tf.dropout)(tf.onesLike(x), cell[which]);
  return tf.mul(x, (cell[`${which}Mask`] ??= tf.keep(draw())) as tf.Tensor);
}

const affine = (a: tf.Tensor, b: tf.Tensor, bias?: tf.Tensor) =>
  bias ? tf.add(tf.matMul(a, b), bias) : tf.matMul(a, b);

function step(cell: GruCell, input: tf.Tensor, state: tf.Tensor, training = false): tf.Tensor {
  const {units, resetAfter, activation, recurrentActivation} = cell;
  const x = training ? drop(cell, input, 'dropout') : input;
  const h = training ? drop(cell, state, 'recurrentDropout') : state;
  const biases = cell.bias ? (resetAfter ? tf.unstack(cell.bias.read()) : [cell.bias.read()]) : [];
  // The columns of each kernel are those of the two gates, and then those of the candidate state.
  const split = (columns: tf.Tensor) =>
    tf.split(columns, [2 * units, units], 1) as [tf.Tensor, tf.Tensor];
  const gates = (sum: tf.Tensor) =>
    tf.split(sum, 2, 1).map((gate) => recurrentActivation.apply(gate)) as [tf.Tensor, tf.Tensor];

  const [xGates, xCandidate] = split(affine(x, cell.kernel.read(), biases[0]));
  const recurrent = cell.recurrentKernel.read();
  // These are products if the reset comes after, and else still the kernels.
  const [forGates, forCandidate] = split(resetAfter ? affine(h, recurrent, biases[1]) : recurrent);
  const [update, reset] = gates(tf.add(xGates, resetAfter ? forGates : tf.matMul(h, forGates)));
  const remembered = resetAfter
    ? tf.mul(reset, forCandidate)
    : tf.matMul(tf.mul(reset, h), forCandidate);
  const candidate = activation.apply(tf.add(xCandidate, remembered));
  return tf.add(tf.mul(update, state), tf.mul(tf.sub(1, update), candidate));
}

export function mendGru(): void {
  addOptions('GRU GRUCell', {resetAfter: false});
  afterConstruction('GRU', ({cell, resetAfter}: {cell: GruCell; resetAfter: boolean}) => {
    cell.resetAfter = resetAfter;
  });
  patch(
    'GRUCell',
    (Original: Class<GruCell>) =>
      class extends Original {
        override addWeight(...[name, shape, ...rest]: Parameters<Layer['addWeight']>) {
          return super.addWeight(
            name,
            name === 'bias' && this.resetAfter ? [2, ...shape] : shape,
            ...rest,
          );
        }

        override call(inputs: tf.Tensor[], options?: CallOptions) {
          const training = options?.training;
          const [x, state, ...rest] = inputs;
          if (!x || !state || rest.length > 0) {
            throw new Error(
              `${this.name} takes an input and a state, but got ${inputs.length} tensors`,
            );
          }
          const next = tf.tidy(() => step(this, x, state, training));
          return [next, next];
        }
      },
  );
}
