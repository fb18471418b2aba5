// Weft's kernels, as tfjs registers and calls them.
import {
  getKernel,
  type KernelConfig,
  type KernelFunc,
  registerKernel,
  type TensorInfo,
  util,
} from '@tensorflow/tfjs-core';
import {ADAPTERS, toInteger} from './attributes';
import {type Convention, CONVENTIONS} from './conventions';
import {draw} from './draw';
import type {WeftBackend} from './weft_backend';
import {runNative} from './wire';

function native({id, kernelName, order, returnsList, hasBareErrors}: Convention): KernelFunc {
  const adapt = ADAPTERS[kernelName];
  return ({inputs, attrs, backend}) => {
    try {
      const ordered = order(inputs);
      const adapted = adapt && attrs ? adapt(attrs, inputs) : attrs;
      return runNative(backend as WeftBackend, id, ordered, adapted, returnsList);
    } catch (error) {
      const message = (error as Error).message.replace(/^runKernel:/, `${kernelName}:`);
      // A new one, since in a sandbox such as Jest's, the addon's `Error` is another class.
      throw new Error(hasBareErrors ? message.replace(/^[\w.]+: /, '') : message);
    }
  };
}

/** tfjs expects `Identity` and `Reshape` to return their input's dataId, so they only count. */
function share(backend: unknown, {dataId, dtype}: TensorInfo, shape: number[]): TensorInfo {
  (backend as WeftBackend).incRef(dataId);
  return {dataId, shape, dtype};
}

const identity: KernelFunc = ({inputs, backend}) => {
  const x = inputs.x as TensorInfo;
  return share(backend, x, x.shape);
};

/** As in TensorFlow, a -1 beside a 0 is worked out from the lengths that aren't 0. */
function resolveShape(from: number[], given: number[]): number[] {
  const isPlain = Array.isArray(given) && given.every(Number.isInteger);
  const asked = isPlain ? given : Array.from(given, (length) => toInteger(length) || 0);
  if (!asked.includes(0) || !asked.includes(-1) || !from.includes(0)) {
    return util.inferFromImplicitShape(asked, util.sizeFromShape(from));
  }
  const sizeWithoutZeros = (shape: number[]) => util.sizeFromShape(shape.filter((length) => length > 0));
  const rest = Math.floor(sizeWithoutZeros(from) / sizeWithoutZeros(asked));
  const free = asked.indexOf(-1);
  return util.inferFromImplicitShape(asked.map((length, axis) => (axis === free ? rest : length)), 0);
}

const reshape: KernelFunc = ({inputs, attrs, backend}) => {
  const x = inputs.x as TensorInfo;
  const size = util.sizeFromShape(x.shape);
  const shape = resolveShape(x.shape, attrs?.shape as number[]);
  if (util.sizeFromShape(shape) !== size) {
    const [from, to] = [x.shape.join(), shape.join()];
    throw new Error(`reshape: the ${size} elements of shape [${from}] don't fit shape [${to}]`);
  }
  return share(backend, x, shape);
};

const registered = new Map<string, KernelConfig[]>();

/** Whether a program has put a kernel of its own in the place of one of these. */
export function hasReplacedKernel(backendName: string): boolean {
  const isReplaced = ({kernelName, kernelFunc}: KernelConfig) =>
    getKernel(kernelName, backendName)?.kernelFunc !== kernelFunc;
  return registered.get(backendName)?.some(isReplaced) ?? false;
}

/** Registers every kernel for a backend whose instance is a `WeftBackend`. */
export function registerKernels(backendName: string): void {
  const configs: KernelConfig[] = [];
  const add = (kernelName: string, kernelFunc: KernelFunc) =>
    configs.push({kernelName, backendName, kernelFunc});
  for (const convention of CONVENTIONS) add(convention.kernelName, native(convention));
  add('Reshape', reshape);
  add('Draw', draw);
  // tfjs sets a backend's kernels up each time that it is chosen, so no call need name its device.
  const setupFunc = (backend: object) => (backend as WeftBackend).activate();
  configs.push({kernelName: 'Identity', backendName, kernelFunc: identity, setupFunc});
  for (const config of configs) registerKernel(config);
  registered.set(backendName, configs);
}
