// tfjs runs all of a model's layers with one set of arguments, so a mask or an initial state reaches
// layers that it wasn't meant for, and the arguments that a layer was connected with are ignored.
// It also runs a layer once for each of its outputs, which advances a stateful one too far.
import * as tf from '@tensorflow/tfjs';
import {type CallOptions, type Class, patch, type Tensors, toList} from '../classes';
import {setMask} from './masks';

type Node = tf.layers.Layer['inboundNodes'][number];

interface Step {
  node: Node;
  options: CallOptions;
  /** The values that no later step reads. */
  spent: tf.SymbolicTensor[];
}

interface Model {
  name: string;
  inputs: tf.SymbolicTensor[];
  outputs: tf.SymbolicTensor[];
  call(inputs: Tensors, options?: CallOptions): Tensors;
  execute(inputs: Tensors | tf.NamedTensorMap, outputs: string | string[]): Tensors;
  predictLoop(inputs: Tensors, batchSize?: number): Tensors;
  checkNumSamples(inputs: Tensors): number;
  retrieveSymbolicTensors(names: string[]): tf.SymbolicTensor[];
}

const nodeOf = (x: tf.SymbolicTensor) => x.sourceLayer.inboundNodes[x.nodeIndex]!;

/** The nodes that the outputs need, each after those that it reads. A model may be very deep. */
function sortNodes(outputs: tf.SymbolicTensor[]): Node[] {
  const sorted = new Set<Node>();
  const pending = outputs.map(nodeOf).reverse();
  for (let node = pending.at(-1); node; node = pending.at(-1)) {
    const sources = node.inboundLayers.length > 0 ? node.inputTensors.map(nodeOf) : [];
    const missing = sources.filter((source) => !sorted.has(source));
    if (missing.length > 0) pending.push(...missing);
    else sorted.add(pending.pop()!);
  }
  return [...sorted].filter((node) => node.inboundLayers.length > 0);
}

/** By a list of outputs: what it held then, since a program may change it, and the steps. */
const plans = new WeakMap<tf.SymbolicTensor[], {planned: tf.SymbolicTensor[]; steps: Step[]}>();

function planFor(model: Model, outputs: tf.SymbolicTensor[]): Step[] {
  const plan = plans.get(outputs);
  if (plan && outputs.every((y) => plan.planned.includes(y))) return plan.steps;
  const needed = new Set([...model.inputs, ...outputs]);
  const steps = sortNodes(outputs)
    .reverse()
    .map((node) => {
      const spent = node.inputTensors.filter((x) => !needed.has(x));
      for (const x of spent) needed.add(x);
      return {
        node,
        options: node.callArgs ?? {},
        spent: spent.filter((x) => !x.sourceLayer.stateful),
      };
    });
  plans.set(outputs, {planned: [...outputs], steps: steps.reverse()});
  return steps;
}

function run(model: Model, inputs: tf.Tensor[], outputs: tf.SymbolicTensor[], shared: CallOptions) {
  if (inputs.length !== model.inputs.length) {
    throw new Error(`${model.name} takes ${model.inputs.length} inputs, but got ${inputs.length}`);
  }
  const values = new Map(model.inputs.map((x, i) => [x, inputs[i]!]));
  const read = (x: tf.SymbolicTensor) => {
    const value = values.get(x)!;
    return value.dtype === x.dtype ? value : setMask(tf.cast(value, x.dtype), value.kerasMask);
  };
  for (const {node, options, spent} of planFor(model, outputs)) {
    const training = options.training ?? shared.training ?? false;
    const results = node.outboundLayer.apply(node.inputTensors.map(read), {
      ...shared,
      ...options,
      training,
    });
    toList(results as Tensors).forEach((y, i) => values.set(node.outputTensors[i]!, y));
    if (!shared.training) for (const x of spent) values.get(x)?.dispose();
  }
  return outputs.map((y) => values.get(y)!);
}

const unwrap = (tensors: tf.Tensor[]) => (tensors.length === 1 ? tensors[0]! : tensors);

export function mendGraphExecution(): void {
  patch(
    'Model',
    (Original: Class<Model>) =>
      class extends Original {
        override call(inputs: Tensors, options?: CallOptions) {
          const {mask, ...shared} = options ?? {};
          return tf.tidy(() => {
            const masked = toList(inputs).map((x, i) =>
              mask && i === 0 ? setMask(x.clone(), mask) : x,
            );
            return run(this, masked, this.outputs, shared);
          });
        }

        override execute(inputs: Tensors | tf.NamedTensorMap, names: string | string[]) {
          if (toList(names).length === 0) throw new Error('execute: `outputs` is an empty Array');
          const valueOf = ({name}: tf.SymbolicTensor) => {
            const value = (inputs as tf.NamedTensorMap)[name];
            if (!value) throw new Error(`No value is provided for the model's input ${name}`);
            return value;
          };
          const isListed = inputs instanceof tf.Tensor || Array.isArray(inputs);
          const values = isListed ? toList(inputs) : this.inputs.map(valueOf);
          const outputs = this.retrieveSymbolicTensors(toList(names));
          const results = tf.tidy(() => run(this, values, outputs, {}));
          return Array.isArray(names) ? results : results[0]!;
        }

        override predictLoop(inputs: Tensors, batchSize = 32) {
          const count = this.checkNumSamples(inputs);
          return tf.tidy(() => {
            const batches = Array.from({length: Math.ceil(count / batchSize) || 1}, (_, i) =>
              tf.tidy(() => {
                const size = Math.min(batchSize, count - i * batchSize);
                // Neither has the mask that an input may carry.
                const batch = toList(inputs).map((x) =>
                  size < count ? x.slice(i * batchSize, size) : x.clone(),
                );
                return run(this, batch, this.outputs, {});
              }),
            );
            return unwrap(this.outputs.map((_, i) => tf.concat(batches.map((batch) => batch[i]!))));
          });
        }
      },
  );
}
