// A project may hold the package twice, under its own name and under the alias, with one tfjs.
import {Optimizer} from '@tensorflow/tfjs-core';

/** True only the first time that any copy of the package asks about this family of patches. */
export function isUnpatched(family: string): boolean {
  const mark = Symbol.for(`weft-node.${family}`);
  return !(mark in Optimizer) && Reflect.defineProperty(Optimizer, mark, {value: true});
}
