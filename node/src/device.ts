// The part of the addon that chooses where kernels run. Its source is ../addon/device.cpp.
import {addon} from './addon';

/** A backend of the C++ engine. */
export type Device = 'cpu' | 'webgl';

interface Devices {
  /** Starts it if it hasn't started, or throws an error that says what is missing. */
  startDevice(device: Device): void;
  /** Runs this thread's later kernels there. */
  useDevice(device: Device): void;
}

export const devices = addon as unknown as Devices;
