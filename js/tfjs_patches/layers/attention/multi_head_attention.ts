// tfjs doesn't export a layer of attention. This one has the options and the weights of Keras 3's.
import * as tf from '@tensorflow/tfjs';
import {nextSeed} from '../basic/noise';
import {type Initializer, resolve, serialize, type Shapes, type Tensors, toList} from '../classes';
import type {Mask} from '../models/masks';
import {refuse} from '../options';
import {Axes} from './axes';
import {attend, attendInSteps, type Sight} from './dot_product';

type DenseArgs = Parameters<typeof tf.layers.dense>[0];
type WeightOption = `${'kernel' | 'bias'}${'Initializer' | 'Regularizer' | 'Constraint'}`;
type LayerArgs = NonNullable<ConstructorParameters<typeof tf.layers.Layer>[0]>;

export interface MultiHeadAttentionArgs extends LayerArgs, Pick<DenseArgs, WeightOption> {
  numHeads: number;
  /** The size of a head's queries and keys. */
  keyDim: number;
  /** The size of a head's values. By default, `keyDim`. */
  valueDim?: number;
  /** The share of the attention's weights that training drops. */
  dropout?: number;
  seed?: number;
  useBias?: boolean;
  /** Whether each head's result is scaled by a sigmoid of the query. */
  useGate?: boolean;
  /** What takes the place of the query's last axis. */
  outputShape?: number | number[];
  /** By default, all but the first and the last. */
  attentionAxes?: number | number[];
  /** A query sees only the keys that are fewer than so many places away. */
  slidingWindow?: number;
}

interface AttentionCall {
  training?: boolean;
  mask?: Mask | Mask[];
  attentionMask?: tf.Tensor | tf.SymbolicTensor | null;
  useCausalMask?: boolean;
  returnAttentionScores?: boolean;
}

interface Projection {
  kernel: tf.LayerVariable;
  bias?: tf.LayerVariable;
  /** What it makes of the last axis. */
  shape: number[];
}

const {sizeFromShape} = tf.util;

function checkedOptions(args: MultiHeadAttentionArgs) {
  const options = {
    numHeads: args.numHeads,
    keyDim: args.keyDim,
    valueDim: args.valueDim ?? args.keyDim,
    dropout: args.dropout ?? 0,
    useBias: args.useBias ?? true,
    useGate: args.useGate ?? false,
    outputShape: args.outputShape == null ? null : toList(args.outputShape),
    attentionAxes: args.attentionAxes == null ? null : toList(args.attentionAxes),
    slidingWindow: args.slidingWindow ?? null,
    seed: args.seed ?? null,
  };
  const {numHeads, keyDim, valueDim, outputShape, slidingWindow} = options;
  const optional = {outputShape: outputShape ?? [], slidingWindow: slidingWindow ?? []};
  for (const [name, sizes] of Object.entries({numHeads, keyDim, valueDim, ...optional})) {
    if (toList<number>(sizes).every((size) => Number.isInteger(size) && size > 0)) continue;
    refuse('MultiHeadAttention', name, sizes, 'It takes positive integers');
  }
  return options;
}

/** A kernel's fans are those of the matrix that it stands for. */
function asMatrix(initializer: Initializer, rows: number, columns: number): Initializer {
  if (initializer.getClassName() !== 'VarianceScaling') return initializer;
  const apply = (shape: number[]) => tf.reshape(initializer.apply([rows, columns]), shape);
  return Object.assign(Object.create(initializer) as Initializer, {apply});
}

function project(x: tf.Tensor, {kernel, bias, shape}: Projection): tf.Tensor {
  const [leading, size] = [x.shape.slice(0, -1), sizeFromShape(shape)];
  const rows = tf.reshape(tf.cast(x, 'float32'), [sizeFromShape(leading), x.shape.at(-1)!]);
  const y = tf.matMul(rows, tf.reshape(kernel.read(), [-1, size]));
  return tf.reshape(bias ? tf.add(y, tf.reshape(bias.read(), [size])) : y, [...leading, ...shape]);
}

/** The value is by default the query, and the key is by default the value. */
function withDefaults<T>([query, value = query!, key = value]: T[]): [T, T, T] {
  return [query!, value, key];
}

const listShapes = (shapes: Shapes) => (Array.isArray(shapes[0]) ? shapes : [shapes]) as tf.Shape[];

/** Its inputs are a query, a value, a key and an attention mask. It needs only the first. */
export class MultiHeadAttention extends tf.layers.Layer {
  static className = 'MultiHeadAttention';

  readonly #options;
  readonly #kinds;
  #projections!: Record<'query' | 'key' | 'value' | 'output', Projection> & {gate?: Projection};
  /** As its latest symbolic call asked, since tfjs tells `computeOutputShape` only shapes. */
  #givesScores = false;

  constructor(args: MultiHeadAttentionArgs) {
    super(args);
    this.supportsMasking = true;
    this.#options = checkedOptions(args);
    const kind = (name: 'kernel' | 'bias', initializer: string) =>
      resolve({
        kernelInitializer: args[`${name}Initializer`] ?? initializer,
        kernelRegularizer: args[`${name}Regularizer`],
        kernelConstraint: args[`${name}Constraint`],
      });
    this.#kinds = {kernel: kind('kernel', 'glorotUniform'), bias: kind('bias', 'zeros')};
  }

  #addProjection(name: string, from: number[], shape: number[]): Projection {
    const add = (kind: 'kernel' | 'bias', sizes: number[]) => {
      const {kernelInitializer: given, kernelRegularizer, kernelConstraint} = this.#kinds[kind];
      const initializer =
        kind === 'bias' ? given : asMatrix(given, sizeFromShape(from), sizeFromShape(shape));
      const rest = [kernelRegularizer, true, kernelConstraint ?? undefined] as const;
      return this.addWeight(`${name}/${kind}`, sizes, 'float32', initializer, ...rest);
    };
    const kernel = add('kernel', [...from, ...shape]);
    return {kernel, bias: this.#options.useBias ? add('bias', shape) : undefined, shape};
  }

  /** Throws unless the inputs fit each other, and the weights if there are any. */
  #axesOf(shapes: tf.Shape[]): Axes {
    const [query, value, key] = withDefaults(shapes);
    const expect = (holds: boolean, otherwise: string) => {
      if (holds) return;
      const [q, v, k] = [query, value, key].map((shape) => JSON.stringify(shape));
      throw new Error(`${this.name}: query ${q}, value ${v} and key ${k} don't fit: ${otherwise}`);
    };
    const agree = (a: tf.Shape, b: tf.Shape) =>
      a.every((size, i) => size === null || b[i] === null || size === b[i]);
    expect(shapes.length <= 4, 'only an attention mask may follow them');
    const hasRank = (shape: tf.Shape) => shape.length === query.length && shape.length > 2;
    expect([query, value, key].every(hasRank), 'they need one rank, of 3 or more');
    const axes = new Axes(this.name, query.length, this.#options.attentionAxes);
    expect(agree(value.slice(0, -1), key), 'values and keys may differ only on the last axis');
    expect(agree(axes.lengths(query)[0], axes.lengths(key)[0]), 'their batches differ');
    for (const [name, shape] of [['query', query], ['value', value], ['key', key]] as const) {
      expect(shape.at(-1) !== null, `the last axis of the ${name} has no fixed size`);
      const size = this.built ? this.#projections[name].kernel.shape[0] : shape.at(-1);
      expect(shape.at(-1) === size, `the layer was built for a ${name} of size ${size}`);
    }
    return axes;
  }

  override build(shapes: Shapes): void {
    this.#axesOf(listShapes(shapes));
    const {numHeads, keyDim, valueDim, useGate, outputShape} = this.#options;
    const [query, value, key] = withDefaults(listShapes(shapes).map((shape) => [shape.at(-1)!]));
    // In the order of Keras's weights.
    this.#projections = {
      query: this.#addProjection('query', query, [numHeads, keyDim]),
      key: this.#addProjection('key', key, [numHeads, keyDim]),
      gate: useGate ? this.#addProjection('gate', query, [numHeads, valueDim]) : undefined,
      value: this.#addProjection('value', value, [numHeads, valueDim]),
      output: this.#addProjection('attention_output', [numHeads, valueDim], outputShape ?? query),
    };
    this.built = true;
  }

  /** A model follows only a layer's inputs, so the attention mask becomes one. */
  override apply(inputs: Parameters<tf.layers.Layer['apply']>[0], given?: AttentionCall) {
    const {attentionMask, ...options} = given ?? {};
    const list = toList<tf.Tensor | tf.SymbolicTensor>(inputs);
    if (list[0] instanceof tf.SymbolicTensor) {
      this.#givesScores = Boolean(options.returnAttentionScores);
      if (attentionMask instanceof tf.Tensor) {
        refuse(this.name, 'attentionMask', {}, 'In a model, it must be symbolic too');
      }
    }
    const all = attentionMask ? [...withDefaults(list), attentionMask] : inputs;
    return super.apply(all as typeof inputs, options);
  }

  override computeOutputShape(shapes: Shapes): Shapes {
    const axes = this.#axesOf(listShapes(shapes));
    const [query, , key] = withDefaults(listShapes(shapes));
    const output = [...query.slice(0, -1), ...(this.#options.outputShape ?? query.slice(-1))];
    if (!this.#givesScores) return output;
    return [output, axes.scoresShape(query, key, this.#options.numHeads)];
  }

  /** The result has the query's mask, and the scores have none. */
  override computeMask(_: Tensors, masks?: Tensors): Tensors {
    return [toList(masks)[0], undefined] as Tensors;
  }

  #sightOf(inputs: tf.Tensor[], call: AttentionCall, axes: Axes): Sight {
    const {numHeads, dropout, slidingWindow: window} = this.#options;
    const isCausal = Boolean(call.useCausalMask);
    if ((isCausal || window) && axes.attended.length > 1) {
      const option = isCausal ? 'useCausalMask' : 'slidingWindow';
      refuse(this.name, option, window ?? true, 'It needs a single one of attentionAxes');
    }
    const masks = inputs.slice(0, 3).flatMap((x, i) => {
      const mask = toList(call.mask)[i] ?? x.kerasMask;
      if (!mask) return [];
      const flags = axes.fold(tf.cast(mask, 'bool'));
      const [batch, length] = flags.shape as [number, number];
      const [ofQueries, ofKeys] = [[batch, 1, length, 1], [batch, 1, 1, length]];
      const sides = inputs.length === 1 ? [ofQueries, ofKeys] : [i === 0 ? ofQueries : ofKeys];
      return sides.map((shape) => tf.reshape(flags, shape));
    });
    const [query, , key] = withDefaults(inputs);
    if (inputs[3]) {
      const scores = axes.scoresShape(query.shape, key.shape, numHeads);
      masks.push(axes.foldMask(this.name, tf.cast(inputs[3], 'bool'), scores));
    }
    // Keras has two ways to compute attention, and they differ in this.
    const blindGivesZeros = dropout > 0 || Boolean(call.returnAttentionScores) || query.rank > 3;
    return {masks, isCausal, window, blindGivesZeros};
  }

  override call(given: Tensors, call: AttentionCall = {}): Tensors {
    const inputs = toList(given);
    const axes = this.#axesOf(inputs.map((x) => x.shape));
    const [query, value, key] = withDefaults(inputs);
    const [options, projections] = [this.#options, this.#projections];
    const rate = call.training ? options.dropout : 0;
    const drop = (x: tf.Tensor) => {
      if (rate === 0) return x;
      return rate === 1 ? tf.zerosLike(x) : tf.dropout(x, rate, undefined, nextSeed(options));
    };
    return tf.tidy(() => {
      const sight = this.#sightOf(inputs, call, axes);
      const heads: Parameters<typeof attend>[0] = [
        axes.fold(project(query, projections.query)),
        axes.fold(project(key, projections.key)),
        axes.fold(project(value, projections.value)),
      ];
      const needsWeights = rate > 0 || call.returnAttentionScores;
      const steps = needsWeights ? attendInSteps(heads, sight, drop) : undefined;
      let result = axes.unfold(steps?.result ?? attend(heads, sight), query.shape);
      if (projections.gate) result = tf.mul(result, tf.sigmoid(project(query, projections.gate)));
      const joined = [...query.shape.slice(0, -1), options.numHeads * options.valueDim];
      const y = project(tf.reshape(result, joined), projections.output);
      if (!call.returnAttentionScores) return y;
      const scores = axes.scoresShape(query.shape, key.shape, options.numHeads);
      return [y, tf.reshape(steps!.weights, scores)];
    });
  }

  override getConfig(): tf.serialization.ConfigDict {
    const config: tf.serialization.ConfigDict = {...super.getConfig(), ...this.#options};
    for (const [name, kind] of Object.entries(this.#kinds)) {
      for (const part of ['Initializer', 'Regularizer', 'Constraint'] as const) {
        config[name + part] = serialize(kind[`kernel${part}`]);
      }
    }
    return config;
  }
}
