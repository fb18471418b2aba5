// How the patches reach tfjs's classes, most of which it doesn't export.
import * as tf from '@tensorflow/tfjs';
import {registry} from '../registry';

export type Layer = tf.layers.Layer;
export type Class<T = Layer> = new () => T;
export type Tensors = tf.Tensor | tf.Tensor[];
export type Shapes = tf.Shape | tf.Shape[];
export type Options = Record<string, unknown>;
export type Initializer = ReturnType<typeof tf.initializers.zeros>;

export interface Activation {
  apply(x: tf.Tensor): tf.Tensor;
  getClassName(): string;
}

/** The second argument of a layer's `apply` and `call`. */
export interface CallOptions {
  training?: boolean;
  mask?: tf.Tensor | null;
  initialState?: tf.Tensor[] | null;
  constants?: unknown;
}

/**
 * Gives each of the classes, whose names are separated by spaces, the methods of the subclass that
 * `mend` returns. In those, `super` is the class as it was before.
 */
export function patch<T = Layer>(classNames: string, mend: (Original: Class<T>) => Class<T>): void {
  for (const name of classNames.split(' ')) {
    const {prototype} = (name === 'Layer' ? tf.layers.Layer : registry[name]![0]) as {
      prototype: object;
    };
    class Original {}
    Object.setPrototypeOf(Original.prototype, Object.getPrototypeOf(prototype) as object);
    Object.defineProperties(Original.prototype, Object.getOwnPropertyDescriptors(prototype));
    const methods = Object.getOwnPropertyDescriptors(mend(Original as Class<T>).prototype);
    Reflect.deleteProperty(methods, 'constructor');
    Object.defineProperties(prototype, methods);
  }
}

const PARTS = ['layers', 'cell', 'cells', 'layer', 'forwardLayer', 'backwardLayer'];

/** A layer and those inside it, at any depth, but for the insides of those that are `isClosed`. */
export function layersWithin(outer: Layer, isClosed?: (layer: Layer) => boolean): Layer[] {
  // A Set's loop reaches what is added to it meanwhile.
  const layers = new Set([outer]);
  for (const layer of layers) {
    if (isClosed?.(layer)) continue;
    for (const part of PARTS.flatMap((name) => Reflect.get(layer, name) as unknown)) {
      if (part instanceof tf.layers.Layer) layers.add(part);
    }
  }
  return [...layers];
}

export function toList<T>(value: T | T[]): T[] {
  return Array.isArray(value) ? value : [value];
}

/** A model hands even a single input to a layer in an array. */
export function onlyInput(layer: Layer, inputs: Tensors): tf.Tensor {
  const [x, ...rest] = toList(inputs);
  if (x && rest.length === 0) return x;
  throw new Error(`${layer.name} takes one input, but got ${toList(inputs).length}`);
}

export function firstShape(shapes: Shapes): tf.Shape {
  return (Array.isArray(shapes[0]) ? shapes[0] : shapes) as tf.Shape;
}

/** What tfjs makes of a name, a config or an object in the place of each of these options. */
export function resolve(
  options: Partial<Record<`kernel${'Initializer' | 'Constraint' | 'Regularizer'}`, unknown>>,
) {
  const Dense = registry.Dense![0];
  return new Dense({units: 1, name: 'unused', ...options}) as unknown as {
    kernelInitializer: Initializer;
    kernelRegularizer: ReturnType<typeof tf.regularizers.l1l2>;
    kernelConstraint: ReturnType<typeof tf.constraints.nonNeg> | null;
  };
}

/** An object in the form that it has in a layer's config. */
export function serialize(object: tf.serialization.Serializable | null | undefined) {
  return object ? {className: object.getClassName(), config: object.getConfig()} : null;
}
