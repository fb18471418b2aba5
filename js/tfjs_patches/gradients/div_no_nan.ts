// `divNoNan` divides and then chooses, so its gradient is NaN where the divisor is 0. Its division
// goes on the tape as the engine's own `DivNoNan`, whose gradient is 0 there.
import {divNoNan, engine} from '@tensorflow/tfjs-core';
import type {Recorder} from '../../core/gradients';

export function recordDivNoNan(recorder: Recorder): void {
  const addTapeNode = recorder.addTapeNode.bind(recorder);
  // The innermost scope is that of `div`.
  const isWithin = () => engine().state.scopeStack.at(-2)?.name === divNoNan.name;
  recorder.addTapeNode = (name, inputs, outputs, gradFunc, saved, attrs) => {
    const kernelName = name === 'RealDiv' && saved.length === 0 && isWithin() ? 'DivNoNan' : name;
    addTapeNode(kernelName, inputs, outputs, gradFunc, saved, attrs);
  };
}
