// tfjs's ops can't be replaced, since a program may have imported them already. They are reached
// where they run a kernel.
import {engine, type NamedAttrMap, type NamedTensorMap, type Tensor} from '@tensorflow/tfjs-core';

export type RunKernel = (name: string, inputs: NamedTensorMap, attrs?: NamedAttrMap) => Tensor;

/** Gives a kernel's result, or nothing to have it run as it is. `run` is never intercepted. */
export type Interceptor = (run: RunKernel, ...call: Parameters<RunKernel>) => Tensor | undefined;

/** The name of the op that is running, or at a depth of 2, of the one that called it. */
export function runningOp(depth = 1): string | undefined {
  return engine().state.scopeStack.at(-depth)?.name;
}

/** Takes them by their kernels' names. */
export function intercept(interceptors: Map<string, Interceptor>): void {
  const run: RunKernel = engine().runKernel.bind(engine());
  const runKernel: RunKernel = (name, inputs, attrs) =>
    interceptors.get(name)?.(run, name, inputs, attrs) ?? run(name, inputs, attrs);
  Object.assign(engine(), {runKernel});
}
