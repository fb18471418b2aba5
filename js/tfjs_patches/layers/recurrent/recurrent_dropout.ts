// A cell keeps its dropout masks after the call, and inside `rnn` never draws new ones, even outside
// training. It also ignores `seed`.
import * as tf from '@tensorflow/tfjs';
import {checkRates, nextSeed} from '../basic/noise';
import {type CallOptions, type Class, patch, type Tensors} from '../classes';
import {addOptions, afterConstruction} from '../options';
import type {Cell, Recurrent} from './recurrent_steps';

export interface DroppingCell extends Cell {
  dropout: number;
  recurrentDropout: number;
  dropoutMask: Tensors | null;
  recurrentDropoutMask: Tensors | null;
  dropoutFunc?: (x: tf.Tensor, rate: number) => tf.Tensor;
}

const CELLS = 'SimpleRNNCell GRUCell LSTMCell ConvLSTM2DCell';
const LAYERS = 'SimpleRNN GRU LSTM ConvLSTM2D';

/** The cells that have run in the sequence under way. */
let running: Set<DroppingCell> | undefined;

/** A cell's masks last for one sequence, or for one step if it is called by itself. */
function inSequence<T>(f: () => T): T {
  if (running) return f();
  running = new Set();
  try {
    return f();
  } finally {
    for (const cell of running) {
      tf.dispose([cell.dropoutMask ?? [], cell.recurrentDropoutMask ?? []]);
      cell.dropoutMask = cell.recurrentDropoutMask = null;
    }
    running = undefined;
  }
}

export function mendRecurrentDropout(): void {
  checkRates(`${CELLS} ${LAYERS}`, ['dropout', 'recurrentDropout']);
  addOptions(`${CELLS} ${LAYERS}`, {seed: null});
  afterConstruction(`${CELLS} ${LAYERS}`, (layer: Partial<Recurrent> & {seed: number | null}) => {
    const cell = (layer.cell ?? layer) as DroppingCell;
    if (layer.seed !== null)
      cell.dropoutFunc ??= (x, rate) => tf.dropout(x, rate, undefined, nextSeed(layer));
  });

  patch(
    'RNN',
    (Original: Class) =>
      class extends Original {
        override call(inputs: Tensors, options: CallOptions) {
          return inSequence(() => super.call(inputs, options));
        }
      },
  );
  patch(
    CELLS,
    (Original: Class<DroppingCell>) =>
      class extends Original {
        override call(inputs: Tensors, options: CallOptions) {
          return inSequence(() => {
            running!.add(this);
            return super.call(inputs, options);
          });
        }
      },
  );
}
