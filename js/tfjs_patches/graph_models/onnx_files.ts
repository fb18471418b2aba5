// `tf.loadGraphModel` of an .onnx file gives a GraphModel whose executor is Weft.
import {
  customGrad,
  engine,
  type GradSaveFunc,
  type NamedTensorMap,
  Tensor,
} from '@tensorflow/tfjs-core';
import {NativeModel, type ValueInfo} from '../../core/native_model';
import {currentStore} from '../../core/weft_backend';
import type {Store} from '../../core/wire';
import {pathOfUrl} from '../../node/file_url';
import type {Executor, GraphModel} from './internals';

function weftStore(): Store {
  const store = currentStore();
  if (store) return store;
  throw new Error(`An ONNX model needs one of Weft's backends, not '${engine().backendName}'`);
}

function tensorsIn(inputs: NamedTensorMap): Tensor[] {
  return Object.entries(inputs).map(([name, x]) => {
    if (x instanceof Tensor) return x;
    throw new Error(`The model's input '${name}' must be a tensor`);
  });
}

const described = ({name, shape, dtype}: ValueInfo) => ({name, shape: shape && [...shape], dtype});

class OnnxExecutor implements Executor {
  readonly inputs;
  readonly outputs;
  readonly inputNodes;
  readonly outputNodes;
  readonly weightMap = {};

  constructor(readonly native: NativeModel) {
    this.inputs = [...native.held.inputs].filter((input) => !input.isOptional).map(described);
    this.outputs = [...native.held.outputs].map(described);
    this.inputNodes = this.inputs.map(({name}) => name);
    this.outputNodes = this.outputs.map(({name}) => name);
  }

  execute(inputs: NamedTensorMap, outputs: string[]): Tensor[] {
    const [names, tensors] = [Object.keys(inputs), tensorsIn(inputs)];
    const signature = this.native.signature(names, outputs);
    const results = this.native.execute(weftStore(), signature, tensors);
    if (!engine().isTapeOn()) return results;
    return results.map((value, i) => {
      const alone = this.native.signature(names, outputs.slice(i, i + 1));
      const gradFunc = (dy: Tensor, saved: Tensor[]) =>
        this.native.gradients(weftStore(), alone, saved, dy);
      return customGrad((...args) => {
        (args.at(-1) as GradSaveFunc)(tensors);
        return {value, gradFunc};
      })(...tensors);
    });
  }

  async executeAsync(inputs: NamedTensorMap, outputs: string[]): Promise<Tensor[]> {
    const signature = this.native.signature(Object.keys(inputs), outputs);
    return this.native.executeAsync(weftStore(), signature, tensorsIn(inputs));
  }

  getIntermediateTensors(): undefined {}

  disposeIntermediateTensors(): void {}

  dispose(): void {
    this.native.dispose();
  }
}

const isOnWeb = (url: string) => /^https?:\/\//.test(url);

export function isOnnxUrl(url: unknown): url is string {
  if (typeof url !== 'string') return false;
  if (isOnWeb(url)) return /^[^?#]*\.onnx($|[?#])/i.test(url);
  return url.startsWith('file://') && /\.onnx$/i.test(url);
}

async function download(url: string, {loadOptions}: GraphModel): Promise<Uint8Array> {
  const response = await (loadOptions.fetchFunc ?? fetch)(url, loadOptions.requestInit);
  if (!response.ok) throw new Error(`Request to ${url} failed with status code ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

export async function loadOnnx(model: GraphModel, url: string): Promise<boolean> {
  const native = isOnWeb(url)
    ? await NativeModel.load(url, await download(url, model))
    : await NativeModel.load(pathOfUrl(url));
  model.executor = new OnnxExecutor(native);
  model.artifacts = {format: 'onnx'};
  model.save = () => Promise.reject(new Error("An ONNX model can't be saved in tfjs's format"));
  return true;
}
