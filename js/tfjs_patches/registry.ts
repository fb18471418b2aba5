// tfjs's registry of what a model file may name. It holds each class's `fromConfig` as it was when
// the class was registered.
import {serialization} from '@tensorflow/tfjs-core';

export type Config = serialization.ConfigDict;
export type Class = serialization.SerializableConstructor<serialization.Serializable>;
export type FromConfig = (
  type: Class,
  config: Config,
  customObjects?: unknown,
  fastWeightInit?: boolean,
) => serialization.Serializable;
export type Entry = [Class, FromConfig];

export const registry = serialization.SerializationMap.getMap().classNameMap as unknown as Record<
  string,
  Entry | undefined
>;

export function replaceFromConfig(name: string, replace: (old: FromConfig) => FromConfig): void {
  const [type, old] = registry[name] as Entry;
  const fromConfig = replace(old);
  Object.assign(type, {fromConfig});
  registry[name] = [type, fromConfig];
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What tfjs does to nearly every string in a model file. */
export function camelCase(text: string): string {
  return text.length < 2
    ? text
    : text.replace(/_+(\w|$)/g, (_, next: string) => next.toUpperCase());
}
