// A project may hold the package twice, under its own name and under the alias, with one tfjs.
import {Optimizer} from '@tensorflow/tfjs-core';

/** The value that the first copy of the package gave under this name. */
export function shared<T extends object>(name: string, value: T, owner: object = Optimizer): T {
  const key = Symbol.for(`weft-node.${name}`);
  if (!(key in owner)) Reflect.defineProperty(owner, key, {value});
  return Reflect.get(owner, key) as T;
}

/**
 * True only the first time that any copy of the package asks about this family of patches. Those to
 * the engine name it as their `owner`, since even two copies of tfjs share one.
 */
export function isUnpatched(family: string, owner?: object): boolean {
  const mark = {};
  return shared(family, mark, owner) === mark;
}
