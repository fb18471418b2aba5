// A project may hold the package twice, under its own name and under the alias, with one tfjs.
import {Optimizer} from '@tensorflow/tfjs-core';

/** The value that the first copy of the package gave under this name. */
export function shared<T extends object>(name: string, value: T): T {
  const key = Symbol.for(`weft-node.${name}`);
  if (!(key in Optimizer)) Reflect.defineProperty(Optimizer, key, {value});
  return Reflect.get(Optimizer, key) as T;
}

/** True only the first time that any copy of the package asks about this family of patches. */
export function isUnpatched(family: string): boolean {
  const mark = {};
  return shared(family, mark) === mark;
}
