// tfjs runs a graph one kernel at a time, from JavaScript, and holds the event loop until it is done.
// Here its executor hands the whole graph to Weft, and goes on as before for what Weft can't do.
import {engine, env, type NamedTensorMap, type Tensor} from '@tensorflow/tfjs-core';
import {NativeModel, type Signature} from '../../core/native_model';
import {currentStore} from '../../core/weft_backend';
import type {Store} from '../../core/wire';
import type {Graph, GraphExecutor, GraphModel} from './internals';
import {isAnyKernelReplaced} from './replaced_kernels';

/** An op from `registerOp` is a JavaScript function, and Print writes to the console. */
function needsJavaScript({nodes, functions = {}}: Graph): boolean {
  return (
    Object.values(nodes).some(({op, category}) => category === 'custom' || op === 'Print') ||
    Object.values(functions).some(needsJavaScript)
  );
}

/** Whether tfjs is to see each kernel. */
function isObserved(): boolean {
  return (
    engine().isTapeOn() ||
    engine().state.profiling ||
    isAnyKernelReplaced(engine().backendName) ||
    env().getBool('DEBUG') ||
    env().getBool('KEEP_INTERMEDIATE_TENSORS')
  );
}

interface Call {
  native: NativeModel;
  args: [store: Store, signature: Signature, inputs: Tensor[]];
}

/** Weft's copy of a model's graph, which is made at the first call. */
class Twin {
  #native: NativeModel | undefined;
  /** The data that it was made from. A program may put other tensors in `model.weights`. */
  #weights: {name: string; dataId: object}[] | undefined;
  /** Weft makes its own tables. */
  readonly #resources: Set<string>;

  constructor(
    readonly model: GraphModel,
    readonly executor: GraphExecutor,
  ) {
    const inputs = Object.values(model.signature?.inputs ?? {});
    this.#resources = new Set(inputs.flatMap((it) => (it.resourceId == null ? [] : [it.name])));
  }

  /** A plain loop, since it is run at each call, and at first by V8's interpreter. */
  #isCurrent(): boolean {
    const weights = this.#weights;
    const {weightMap} = this.executor;
    for (let i = 0; weights && i < weights.length; i++) {
      const {name, dataId} = weights[i] as (typeof weights)[number];
      const weight = weightMap[name]?.[0];
      if (weight?.dataId !== dataId || weight.isDisposed) return false;
    }
    return weights !== undefined;
  }

  #import(store: Store): NativeModel | undefined {
    if (this.#isCurrent()) return this.#native;

    this.dispose();
    const {weightMap} = this.executor;
    const weights = new Map(Object.entries(weightMap).map(([name, [x]]) => [name, x as Tensor]));
    this.#weights = [...weights].map(([name, {dataId}]) => ({name, dataId}));
    const {modelTopology, modelInitializer, initializerSignature} = this.model.artifacts;
    const {signature} = this.model;
    const json = {modelTopology, signature, modelInitializer, initializerSignature};
    try {
      return (this.#native = NativeModel.ofGraph(store, json, weights));
    } catch {
      return undefined; // tfjs runs what it can of the graph, and names what it can't.
    }
  }

  /** It makes tfjs's own checks, and gives nothing if tfjs is to run the call. */
  prepare(given: NamedTensorMap, asked: string[]): Call | undefined {
    const store = currentStore();
    const native = store && asked.length > 0 && !isObserved() && this.#import(store);
    if (!native) return undefined;

    const {executor} = this;
    executor.disposeIntermediateTensors();
    const inputs = executor.mapInputs(given);
    executor.checkInputs(inputs);
    executor.checkInputShapeAndType(inputs);
    const outputs = executor.mapOutputs(asked);
    executor.checkOutputs(outputs);
    const names = Object.keys(inputs).filter((name) => !this.#resources.has(name)).sort();
    try {
      const tensors = names.map((name) => inputs[name] as Tensor);
      return {native, args: [store, native.signature(names, outputs), tensors]};
    } catch {
      return undefined; // tfjs says which inputs are missing.
    }
  }

  dispose(): void {
    this.#native?.dispose();
    this.#native = this.#weights = undefined;
  }
}

const adopted = new WeakSet<object>();

/** Does nothing the second time. */
export function runNatively(model: GraphModel): void {
  const executor = model.executor as GraphExecutor | undefined;
  if (executor?.graph === undefined || adopted.has(executor)) return;
  adopted.add(executor);
  if (needsJavaScript(executor.graph)) return;

  const twin = new Twin(model, executor);
  const own = Object.getPrototypeOf(executor) as GraphExecutor;
  executor.execute = (inputs, outputs) => {
    const call = twin.prepare(inputs, outputs);
    return call ? call.native.execute(...call.args) : own.execute.call(executor, inputs, outputs);
  };
  executor.executeAsync = async (inputs, outputs) => {
    const call = twin.prepare(inputs, outputs);
    return call?.native.executeAsync(...call.args) ?? own.executeAsync.call(executor, inputs, outputs);
  };
  executor.dispose = () => {
    twin.dispose();
    own.dispose.call(executor);
  };
}
