// Has tfjs's engine record its kernels on our tape, and take their gradients from Weft's rules.
import * as tf from '@tensorflow/tfjs-core';
import type {GradFunc, NamedAttrMap, Tensor} from '@tensorflow/tfjs-core';
import {patchGradients} from '../../tfjs_patches/gradients';
import {isUnpatched} from '../../tfjs_patches/once';
import {BridgedStep, isBridged} from './bridge';
import {followRegistry, usersGradient} from './registry';
import type {NamedOperands} from './step';
import {gradients, record, watches} from './tape';
import {UserStep} from './user_step';
import {isView, ViewStep} from './view_step';

/** The private methods by which the engine keeps its tape. */
export interface Recorder {
  /** It calls this for the tensors that a gradient asks to have saved. */
  getTensorsForGradient(kernelName: string, inputs: NamedOperands, outputs: Tensor[]): Tensor[];
  /** It calls this only to save one. */
  clone(x: Tensor): Tensor;
  /** `gradFunc` is that of a call of `customGrad`. */
  addTapeNode(
    kernelName: string,
    inputs: NamedOperands,
    outputs: Tensor[],
    gradFunc: GradFunc | null,
    saved: Tensor[],
    attrs?: NamedAttrMap,
  ): void;
  gradients: typeof gradients;
}

/** Whether a kernel's gradient is left to Weft. */
function isOurs(kernelName: string): boolean {
  const isBuiltIn = isBridged(kernelName) || kernelName === 'Identity' || kernelName === 'Reshape';
  return isBuiltIn && usersGradient(kernelName) === undefined;
}

const addTapeNode: Recorder['addTapeNode'] = (name, inputs, outputs, custom, saved, attrs) => {
  if (!watches(inputs)) {
    for (const x of saved) x.dispose();
  } else if (custom || !isOurs(name)) {
    const gradFunc = custom ?? tf.getGradient(name)?.gradFunc;
    record(new UserStep(name, gradFunc, inputs, outputs, saved, attrs));
  } else if (isView(name, inputs.x as Tensor, outputs[0] as Tensor)) {
    record(new ViewStep(inputs.x as Tensor, outputs[0] as Tensor));
  } else {
    record(new BridgedStep(name, inputs, outputs, attrs));
  }
};

/** A saved tensor has the id of the one that it stands for, so higher derivatives reach that. */
function clone(x: Tensor): Tensor {
  return Object.assign(tf.engine().runKernel<Tensor>('Identity', {x}), {id: x.id});
}

/** Puts Weft's gradients in the place of tfjs's, on every backend. A second call does nothing. */
export function installGradients(): void {
  const recorder = tf.engine() as unknown as Recorder;
  if (!isUnpatched('gradients', recorder)) return;
  const tensorsToSave = recorder.getTensorsForGradient.bind(recorder);
  const getTensorsForGradient: typeof tensorsToSave = (name, inputs, outputs) =>
    isOurs(name) ? [] : tensorsToSave(name, inputs, outputs);
  Object.assign(recorder, {getTensorsForGradient, clone, addTapeNode, gradients});
  followRegistry();
  patchGradients(recorder);
}
