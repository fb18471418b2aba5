import {
  type backend_util,
  type BackendTimingInfo,
  type DataType,
  engine,
  KernelBackend,
  type TensorInfo,
  util,
} from '@tensorflow/tfjs-core';
import {addon, type Handle, type NativeMemory} from './addon';
import {copyIn, copyOut} from './values';
import type {Store} from './wire';

type DataId = object;
type Values = backend_util.BackendValues;

interface Data {
  handle: Handle;
  size: number;
  dtype: DataType;
  refCount: number;
}

/** tfjs counts a complex tensor as itself and its two parts. */
function dataIdsIn({dtype}: Data): number {
  return dtype === 'complex64' ? 3 : 1;
}

/** Keeps tfjs's dataIds and reference counts for tensors whose values are in the addon. */
export class WeftBackend extends KernelBackend implements Store {
  readonly #data = new Map<DataId, Data>();
  #numDataIds = 0;

  #add(dataId: DataId, data: Data): DataId {
    this.#data.set(dataId, data);
    this.#numDataIds += dataIdsIn(data);
    return dataId;
  }

  /** Fetches the data first if another backend has it. */
  #get(dataId: DataId): Data {
    const data = this.#data.get(dataId);
    if (data !== undefined) return data;
    if (!engine().state.tensorInfo.has(dataId)) throw new Error('Tensor is disposed.');
    engine().moveData(this, dataId);
    return this.#get(dataId);
  }

  handleOf(tensor: TensorInfo): Handle {
    return this.#get(tensor.dataId).handle;
  }

  adopt(handle: Handle, shape: number[], dtype: DataType): TensorInfo {
    const size = util.sizeFromShape(shape);
    return {dataId: this.#add({}, {handle, size, dtype, refCount: 1}), shape, dtype};
  }

  override write(values: Values, shape: number[], dtype: DataType): DataId {
    return this.adopt(copyIn(values, dtype), shape, dtype).dataId;
  }

  override move(dataId: DataId, values: Values, shape: number[], dtype: DataType, refCount: number) {
    const size = util.sizeFromShape(shape);
    this.#add(dataId, {handle: copyIn(values, dtype), size, dtype, refCount});
  }

  override readSync(dataId: DataId): Values {
    const {handle, size, dtype} = this.#get(dataId);
    return copyOut(handle, size, dtype);
  }

  override read(dataId: DataId): Promise<Values> {
    return new Promise((resolve) => resolve(this.readSync(dataId)));
  }

  override incRef(dataId: DataId): void {
    this.#get(dataId).refCount++;
  }

  override refCount(dataId: DataId): number {
    return this.#data.get(dataId)?.refCount ?? 0;
  }

  override disposeData(dataId: DataId, force = false): boolean {
    const data = this.#data.get(dataId);
    if (data === undefined) return true;
    if (--data.refCount > 0 && !force) return false;
    this.#data.delete(dataId);
    this.#numDataIds -= dataIdsIn(data);
    addon.release(data.handle);
    return true;
  }

  override numDataIds(): number {
    return this.#numDataIds;
  }

  override memory(): NativeMemory & {unreliable: boolean} {
    return {unreliable: false, ...addon.memory()};
  }

  /**
   * Work that was deferred earlier is done before the clock starts, and work that `f` defers before
   * it stops. An error is thrown at once: tfjs's profiler would lose a rejection.
   */
  override time(f: () => void): Promise<BackendTimingInfo> {
    addon.settle();
    const start = performance.now();
    f();
    addon.settle();
    return Promise.resolve({kernelMs: performance.now() - start});
  }

  override floatPrecision(): 32 {
    return 32;
  }

  override dispose(): void {
    for (const dataId of this.#data.keys()) this.disposeData(dataId, true);
  }
}
