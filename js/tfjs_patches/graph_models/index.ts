// Graph models, run by Weft as a whole.
import {createRequire} from 'node:module';
import {isUnpatched} from '../once';
import type {GraphModel} from './internals';
import {runNatively} from './native_execution';
import {isOnnxUrl, loadOnnx} from './onnx_files';

const CONVERTER = '@tensorflow/tfjs-converter';

/** The converter that is installed for tfjs or beside it, and any bundle of it that is loaded. */
function converters(): unknown[] {
  const installed = ['@tensorflow/tfjs', '@tensorflow/tfjs-core'].map((name): unknown => {
    try {
      return createRequire(require.resolve(name))(CONVERTER);
    } catch {
      return undefined; // A program may have only tfjs-core.
    }
  });
  const bundles = Object.entries(require.cache ?? {})
    .filter(([path, module]) => /[\\/]@tensorflow[\\/]tfjs/.test(path) && module?.loaded)
    .map(([, module]): unknown => module?.exports);
  return [...installed, ...bundles];
}

function patch(prototype: GraphModel): void {
  for (const name of ['execute', 'executeAsync'] as const) {
    const method = Reflect.get(prototype, name);
    prototype[name] = function (this: GraphModel, ...args) {
      runNatively(this);
      return method.apply(this, args);
    };
  }
  const load = Reflect.get(prototype, 'load');
  prototype.load = function (this: GraphModel) {
    return isOnnxUrl(this.modelUrl) ? loadOnnx(this, this.modelUrl) : load.call(this);
  };
}

export function patchGraphModels(): void {
  for (const converter of converters()) {
    const found = (converter as {GraphModel?: {prototype: GraphModel}} | undefined)?.GraphModel;
    if (found && isUnpatched('graphModels', found)) patch(found.prototype);
  }
}
