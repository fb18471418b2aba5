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
import {type Device, devices} from './device';
import {copyIn, copyOut, copyOutLater, type Stored} from './values';
import {isPreviewed, type Store} from './wire';

// Looking it up among tfjs's exports at each call would take a few percent of a tiny op's time.
const {sizeFromShape} = util;

type DataId = object;
type Values = backend_util.BackendValues;

/**
 * A backend's record of some data. It is its own dataId, which saves each kernel several look-ups,
 * unless the data was moved here under another.
 */
class Data {
  constructor(
    public owner: WeftBackend | undefined,
    readonly stored: Stored,
    public refCount: number,
  ) {}
}

/** Keeps tfjs's dataIds and reference counts for tensors whose values are in the addon. */
export class WeftBackend extends KernelBackend implements Store {
  /** By handle. Flags, since pointers from here to short-lived objects would slow the collector. */
  #isHeld: boolean[] = [];
  readonly #moved = new WeakMap<DataId, Data>();
  #numDataIds = 0;
  readonly #device: Device;

  constructor(device: Device = 'cpu') {
    super();
    devices.startDevice(device);
    this.#device = device;
  }

  /** What its handles belong to. */
  get addon(): object {
    return addon;
  }

  /** Sends this thread's later kernels to its device. */
  activate(): void {
    devices.useDevice(this.#device);
  }

  #add(stored: Stored, refCount = 1): Data {
    this.#numDataIds++;
    this.#isHeld[stored.handle] = true;
    return new Data(this, stored, refCount);
  }

  #find(dataId: DataId): Data | undefined {
    const data = dataId instanceof Data && dataId.owner === this ? dataId : this.#moved.get(dataId);
    return data?.owner === this && this.#isHeld[data.stored.handle] ? data : undefined;
  }

  /** Fetches the data first if another backend has it. */
  #get(dataId: DataId): Data {
    const data = this.#find(dataId);
    if (data !== undefined) return data;
    const holder = engine().state.tensorInfo.get(dataId)?.backend;
    if (holder === undefined || holder === this) throw new Error('Tensor is disposed.');
    engine().moveData(this, dataId);
    return this.#get(dataId);
  }

  handleOf(tensor: TensorInfo): Handle {
    return this.#get(tensor.dataId).stored.handle;
  }

  adopt(handle: Handle, shape: number[], dtype: DataType): TensorInfo {
    return {dataId: this.#add({handle, size: sizeFromShape(shape), dtype}), shape, dtype};
  }

  override write(values: Values, _: number[], dtype: DataType): DataId {
    return this.#add(copyIn(values, dtype));
  }

  override move(dataId: DataId, values: Values, _: number[], dtype: DataType, refCount: number) {
    this.#moved.set(dataId, this.#add(copyIn(values, dtype), refCount));
  }

  override readSync(dataId: DataId): Values {
    return copyOut(this.#get(dataId).stored, isPreviewed(dataId));
  }

  override async read(dataId: DataId): Promise<Values> {
    if (isPreviewed(dataId)) return this.readSync(dataId);
    return copyOutLater(this.#get(dataId).stored, this.#device);
  }

  override incRef(dataId: DataId): void {
    this.#get(dataId).refCount++;
  }

  override refCount(dataId: DataId): number {
    return this.#find(dataId)?.refCount ?? 0;
  }

  override disposeData(dataId: DataId, force = false): boolean {
    const data = this.#find(dataId);
    if (data === undefined) return true;
    if (--data.refCount > 0 && !force) return false;
    data.owner = undefined;
    this.#isHeld[data.stored.handle] = false;
    this.#numDataIds--;
    addon.release(data.stored.handle);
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
    this.#isHeld.forEach((isHeld, handle) => isHeld && addon.release(handle));
    this.#isHeld = [];
    this.#numDataIds = 0;
  }
}

/**
 * The current backend, if its tensors are in this addon. Its class is no guide: after a reload of
 * the package, tfjs keeps the backend that the earlier copy made.
 */
export function currentStore(): Store | undefined {
  const current = engine().backend as WeftBackend;
  return current.addon === addon ? current : undefined;
}
