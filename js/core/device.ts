// The part of the addon that chooses a device and waits for it. Its source is bindings/node/device.cpp.
import {addon, type Handle} from './addon';

/** A backend of the C++ engine. */
export type Device = 'cpu' | 'webgl';

interface Devices {
  /** Starts it if it hasn't started, or throws an error that says what is missing. */
  startDevice(device: Device): void;
  /** Runs this thread's later kernels there. */
  useDevice(device: Device): void;
  /**
   * Starts to compute a tensor, and returns nothing if its values are then in main memory.
   * Otherwise it returns a second handle to it, and calls `ready` once reading that takes no wait.
   */
  prefetch: (handle: Handle, ready: () => void) => Handle | undefined;
  /** The same on the CPU, where only what a model has yet to give takes a wait. */
  whenComputed: (handle: Handle, ready: () => void) => Handle | undefined;
}

export const devices = addon as unknown as Devices;
