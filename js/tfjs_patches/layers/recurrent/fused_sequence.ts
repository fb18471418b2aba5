// tfjs runs a dozen kernels for each step of a sequence. Weft's backends have one for them all.
import * as tf from '@tensorflow/tfjs';
import {registry} from '../../registry';
import type {Activation} from '../classes';
import type {DroppingCell} from './recurrent_dropout';
import type {Recurrent} from './recurrent_steps';

interface PlainCell extends DroppingCell {
  units: number;
  resetAfter?: boolean;
  kernel: tf.LayerVariable;
  recurrentKernel: tf.LayerVariable;
  bias: tf.LayerVariable | null;
  activation: Activation;
  recurrentActivation?: Activation;
}

const KINDS = {SimpleRNNCell: 'simple', GRUCell: 'gru', LSTMCell: 'lstm'};

/** The kernel's name for a cell, if it computes just what the cell does. */
function kindOf(cell: PlainCell, training = false): string | undefined {
  const [, kind] =
    Object.entries(KINDS).find(([name]) => cell.constructor === registry[name]?.[0]) ?? [];
  if (!kind || Object.hasOwn(cell, 'call')) return undefined;
  if (kind === 'gru' && !cell.resetAfter) return undefined;
  if (training && (cell.dropout > 0 || cell.recurrentDropout > 0)) return undefined;
  const hasSigmoids = kind === 'simple' || cell.recurrentActivation?.getClassName() === 'sigmoid';
  return hasSigmoids && cell.activation.getClassName() === 'tanh' ? kind : undefined;
}

/** What is added to the inputs' product, and the bias that a GRU's reset gate scales. */
function biasesOf({bias, resetAfter, units}: PlainCell): (tf.Tensor | undefined)[] {
  if (!bias || !resetAfter) return [bias?.read()];
  const [ofInput, ofState] = tf.unstack(bias.read()) as [tf.Tensor, tf.Tensor];
  const [ofGates, ofCandidate] = tf.split(ofState, [2 * units, units]);
  return [tf.add(ofInput, tf.pad(ofGates!, [[0, units]])), ofCandidate];
}

/** Gives the layer's output and its last states, or nothing if the kernel can't compute them. */
export function runFused(
  layer: Recurrent,
  x: tf.Tensor,
  initial: tf.Tensor[],
  given: tf.Tensor | undefined,
  training?: boolean,
): {y: tf.Tensor; states: tf.Tensor[]} | undefined {
  const cell = layer.cell as PlainCell;
  const kind = kindOf(cell, training);
  const [batch, steps, features] = x.shape as [number, number, number];
  const has = (y: tf.Tensor, shape: number[]) => tf.util.arraysEqual(y.shape, shape);
  const isPlain =
    x.rank === 3 &&
    x.size > 0 &&
    [x, ...initial].every(({dtype}) => dtype === 'float32') &&
    initial.every((state) => has(state, [batch, cell.units])) &&
    (!given || has(given, [batch, steps]));
  if (!kind || !isPlain || !tf.getKernel('Recurrent', tf.getBackend())) return undefined;

  const swap = (y: tf.Tensor) => tf.transpose(y, [1, 0, 2].slice(0, y.rank));
  const inOrder = (y: tf.Tensor) => swap(layer.goBackwards ? tf.reverse(y, 1) : y);
  const mask = given && inOrder(tf.cast(given, 'bool'));
  const [added, bias] = biasesOf(cell);
  const product = tf.matMul(tf.reshape(inOrder(x), [-1, features]), cell.kernel.read());
  const inputs = {
    x: tf.reshape(added ? tf.add(product, added) : product, [steps, batch, -1]),
    weights: cell.recurrentKernel.read(),
    h: initial[0]!,
    ...(initial[1] && {c: initial[1]}),
    ...(bias && {bias}),
    ...(mask && {mask}),
  };
  const [sequence, ...states] = tf
    .engine()
    .runKernel<tf.Tensor[]>('Recurrent', inputs, {cell: kind}) as [tf.Tensor, ...tf.Tensor[]];

  // The kernel repeats the state at a masked step, even before the first that isn't masked.
  const shown = mask && (layer.zeroOutputForMask ? mask : tf.cumsum(tf.cast(mask, 'int32')));
  const masked = (y: tf.Tensor, flags?: tf.Tensor) =>
    flags ? tf.where(tf.expandDims(tf.cast(flags, 'bool'), -1), y, 0) : y;
  if (layer.returnSequences) return {y: swap(masked(sequence, shown)), states};
  return {y: masked(states[0]!, shown && tf.reshape(tf.slice(shown, steps - 1), [batch])), states};
}
