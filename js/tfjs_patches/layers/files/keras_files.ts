// tfjs's loader ignores which Keras wrote a file, though their conventions differ. So the topology is
// rewritten first: each convention becomes an option of its layer, which saving then keeps.
import * as tf from '@tensorflow/tfjs';
import type {Options} from '../classes';
import {withWeightBudget} from './weight_budget';

/** A layer, an initializer or the like, as a file has it. */
export interface Entry {
  class_name: string;
  config: Options;
  module?: string;
  name?: string;
  inbound_nodes?: unknown[];
}

export interface KerasVersion {
  isAtLeast(major: number, minor?: number): boolean;
  /** Whether it is TensorFlow's own Keras or a successor, and not the older separate package. */
  isModern: boolean;
}

type Rewrite = (entry: Entry, version: KerasVersion) => void;

const REWRITES: [classNames: string[] | undefined, Rewrite][] = [];

/** Has `rewrite` change each entry of these classes, or of any, in the files that Keras wrote. */
export function whenFromKeras(classNames: string | undefined, rewrite: Rewrite): void {
  REWRITES.push([classNames?.split(' '), rewrite]);
}

export function isEntry(value: unknown): value is Entry {
  const {class_name: name, config} = (value ?? {}) as Options;
  return typeof name === 'string' && typeof config === 'object' && config !== null;
}

/** Every entry within a piece of JSON, the inner ones first. */
export function entriesIn(value: unknown): Entry[] {
  if (typeof value !== 'object' || value === null) return [];
  const inner = Object.values(value).flatMap(entriesIn);
  return isEntry(value) ? [...inner, value] : inner;
}

function versionOf(topology: Options): KerasVersion | undefined {
  const model = (topology.model_config ?? topology) as Options;
  // Keras 3's `to_json` gives no version.
  const unstated = typeof model.module === 'string' ? '3.0' : '';
  const stated = topology.keras_version ?? model.keras_version;
  const text = typeof stated === 'string' ? stated : unstated;
  const [, first, second] = /^(\d+)(?:\.(\d+))?/.exec(text) ?? [];
  if (first === undefined) return undefined;
  const isAtLeast = (major: number, minor = 0) =>
    (Number(first) - major || Number(second ?? 0) - minor) >= 0;
  return {isAtLeast, isModern: isAtLeast(2, 4) || text.endsWith('-tf')};
}

/** A topology may pass two doors, and is rewritten at the first. */
const rewritten = new WeakSet<object>();

function rewriteTopology<T>(topology: T): T {
  if (typeof topology !== 'object' || topology === null || rewritten.has(topology)) return topology;
  const version = versionOf(topology as Options);
  if (!version) return topology;
  const copy = JSON.parse(JSON.stringify(topology)) as T & Options;
  for (const entry of entriesIn(copy.model_config ?? copy)) {
    for (const [classNames, rewrite] of REWRITES) {
      if (classNames?.includes(entry.class_name) ?? true) rewrite(entry, version);
    }
  }
  rewritten.add(copy);
  return copy;
}

/** The same handler, but for the topology that it loads. */
export function readingKeras<T extends tf.io.IOHandler>(handler: T): T {
  if (!handler?.load) return handler;
  const load = async () => {
    const artifacts = await handler.load!();
    const modelTopology = rewriteTopology(artifacts.modelTopology);
    const isSame = modelTopology === artifacts.modelTopology;
    return withWeightBudget(isSame ? artifacts : {...artifacts, modelTopology});
  };
  return Object.assign(Object.create(handler) as T, {load});
}

export function readKerasVersions(): void {
  // These also serve an ES module that imported tfjs first, and so holds its own `loadLayersModel`.
  const {getLoadHandlers, fromMemory, http} = tf.io;
  const readingHttp: typeof http = (...args) => readingKeras(http(...args));
  Object.assign(tf.io, {
    getLoadHandlers: (...args) => getLoadHandlers(...args).map(readingKeras),
    fromMemory: (...args) => readingKeras(fromMemory(...args)),
    http: readingHttp,
    browserHTTPRequest: readingHttp,
  } satisfies Partial<typeof tf.io>);

  const {modelFromJSON} = tf.models;
  Object.assign(tf.models, {
    modelFromJSON: (json, ...rest) => {
      const whole = 'modelTopology' in json ? json : {modelTopology: json};
      return modelFromJSON(
        {...whole, modelTopology: rewriteTopology(whole.modelTopology)} as typeof json,
        ...rest,
      );
    },
  } satisfies Partial<typeof tf.models>);
}
