// Whether a program has replaced one of Weft's kernels. Looking each one up at every call of a model
// would add a tenth to a small one's time, so tfjs's registry is made to count its changes.
import {env} from '@tensorflow/tfjs-core';
import {hasReplacedKernel} from '../../core/kernels';
import {isUnpatched, shared} from '../once';

// A test runner's sandbox has a `globalThis` of its own.
const {_tfGlobals} = env().global as {_tfGlobals: Map<string, Map<string, unknown>>};
const registry = _tfGlobals.get('kernelRegistry') as Map<string, unknown>;
const changes = shared('kernelChanges', {count: 0}, registry);

if (isUnpatched('kernelRegistry', registry)) {
  for (const name of ['set', 'delete'] as const) {
    const method = Reflect.get(registry, name) as (...args: unknown[]) => unknown;
    const counted = (...args: unknown[]) => {
      changes.count++;
      return method.apply(registry, args);
    };
    Reflect.defineProperty(registry, name, {value: counted});
  }
}

let last = {backendName: '', count: -1, isReplaced: false};

export function isAnyKernelReplaced(backendName: string): boolean {
  if (last.backendName !== backendName || last.count !== changes.count) {
    last = {backendName, count: changes.count, isReplaced: hasReplacedKernel(backendName)};
  }
  return last.isReplaced;
}
