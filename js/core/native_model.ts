// A whole model in the addon, which plans it and runs it off the event loop. The other end is
// bindings/node/models/models.cpp.
import {type DataType, engine, type Tensor, type TensorInfo} from '@tensorflow/tfjs-core';
import {addon, type Handle} from './addon';
import {exchangeTensors, type Store, withTensors} from './wire';

/** An input or an output. What the file doesn't say is undefined. */
export interface ValueInfo {
  name: string;
  dtype?: DataType;
  shape?: number[];
  isOptional: boolean;
}

interface Held {
  inputs: ValueInfo[];
  outputs: ValueInfo[];
}

/** The addon's number for a choice of the tensors to feed and to give. */
export type Signature = number;

type Result = {handle: Handle; shape: number[]; dtype: DataType};

/** Those that take tensors read them from the wire. */
interface Models {
  /** From the text of a model.json, and the names of its weights. */
  importGraph(text: string, names: string[]): Held;
  /** From a file of any format, or else from its bytes. */
  loadModel(name: string, bytes?: Uint8Array): Promise<Held>;
  releaseModel(model: Held): void;
  addSignature(model: Held, inputs: string[], outputs: string[]): Signature;
  execute(model: Held, signature: Signature): Float64Array | undefined;
  executeLater(
    model: Held,
    signature: Signature,
    done: (error: Error | undefined, results: Result[]) => void,
  ): void;
  /** For a signature of one output, whose gradient follows the inputs. */
  differentiate(model: Held, signature: Signature): Float64Array | undefined;
}

const models = addon as unknown as Models;

/** In a sandbox such as Jest's, the addon's `Error` is another class. */
function ownError(error: unknown): Error {
  return new Error((error as Error).message);
}

function toTensor(info: TensorInfo): Tensor {
  return engine().makeTensorFromTensorInfo(info);
}

export class NativeModel {
  readonly #signatures = new Map<string, Signature>();

  private constructor(readonly held: Held) {}

  /** It shares the weights, which must not change. It throws if Weft can't run the graph. */
  static ofGraph(store: Store, json: object, weights: Map<string, Tensor>): NativeModel {
    const load = () => models.importGraph(JSON.stringify(json), [...weights.keys()]);
    return new NativeModel(withTensors(store, [...weights.values()], load));
  }

  static async load(name: string, bytes?: Uint8Array): Promise<NativeModel> {
    try {
      return new NativeModel(await models.loadModel(name, bytes));
    } catch (error) {
      throw ownError(error);
    }
  }

  /** It throws if the model has no such tensors, or needs more inputs. */
  signature(inputs: string[], outputs: string[]): Signature {
    const key = JSON.stringify([inputs, outputs]);
    try {
      const signature =
        this.#signatures.get(key) ?? models.addSignature(this.held, inputs, outputs);
      this.#signatures.set(key, signature);
      return signature;
    } catch (error) {
      throw ownError(error);
    }
  }

  /** It returns ahead of the work, unless the results' shapes depend on values. */
  execute(store: Store, signature: Signature, inputs: Tensor[]): Tensor[] {
    return this.#exchange(store, inputs, () => models.execute(this.held, signature));
  }

  executeAsync(store: Store, signature: Signature, inputs: Tensor[]): Promise<Tensor[]> {
    return new Promise((resolve, reject) => {
      const adopt = ({handle, shape, dtype}: Result) =>
        engine().makeTensorFromTensorInfo(store.adopt(handle, [...shape], dtype), store as never);
      withTensors(store, inputs, () =>
        models.executeLater(this.held, signature, (error, results) =>
          error ? reject(ownError(error)) : resolve(Array.from(results, adopt)),
        ),
      );
    });
  }

  /** The gradient for each input, from that of the signature's one output. */
  gradients(store: Store, signature: Signature, inputs: Tensor[], dy: Tensor): Tensor[] {
    return this.#exchange(store, [...inputs, dy], () => models.differentiate(this.held, signature));
  }

  /** Runs that have been asked for still finish. */
  dispose(): void {
    models.releaseModel(this.held);
  }

  #exchange(store: Store, inputs: Tensor[], call: () => Float64Array | undefined): Tensor[] {
    try {
      return exchangeTensors(store, inputs, call).map(toTensor);
    } catch (error) {
      throw ownError(error);
    }
  }
}
