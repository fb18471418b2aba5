// tfjs's constructors silently drop the options that they don't know. Every layer and initializer
// is made here, so that an option is either built or refused by name.
import * as tf from '@tensorflow/tfjs';
import {registry} from '../registry';
import {type Layer, type Options, patch} from './classes';

type Made = tf.serialization.Serializable;

interface Rules {
  before: ((options: Options) => void)[];
  after: ((made: never, options: Options) => void)[];
  added: Options;
  accepted: Set<string>;
}

/** Any layer takes these, though it may not write them into its config. */
const COMMON =
  'name dtype trainable weights inputShape batchInputShape batchSize inputDType inputDtype ' +
  'inputDim customObjects autocast dynamic';

const RULES = new Map<string, Rules>();

function rulesOf(className: string): Rules {
  if (!RULES.has(className)) {
    RULES.set(className, {before: [], after: [], added: {}, accepted: new Set(COMMON.split(' '))});
  }
  return RULES.get(className)!;
}

const eachRules = (classNames: string) => classNames.split(' ').map(rulesOf);

export function refuse(who: string, option: string, value: unknown, advice = ''): never {
  const inFiles = option.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const name = inFiles === option ? option : `${option} (${inFiles})`;
  const shown =
    typeof value === 'object' && !Array.isArray(value) ? '' : `: ${JSON.stringify(value)}`;
  throw new Error(`${who} does not support ${name}${shown}${advice && `. ${advice}`}`);
}

/** `check` gets a copy of the options, which it may change. */
export function beforeConstruction(classNames: string, check: (options: Options) => void): void {
  for (const rules of eachRules(classNames)) rules.before.push(check);
}

export function afterConstruction<T = Layer>(
  classNames: string,
  finish: (made: T, options: Options) => void,
): void {
  for (const rules of eachRules(classNames)) rules.after.push(finish);
}

/** Lets a file's config hold options that need no work here. */
export function acceptOptions(classNames: string, names: string): void {
  for (const rules of eachRules(classNames)) {
    for (const name of names.split(' ')) rules.accepted.add(name);
  }
}

/**
 * Keeps these options from tfjs's constructor, and makes them properties of the object. They are
 * saved unless they have their default, so that other programs still read the usual files.
 */
export function addOptions(classNames: string, defaults: Options): void {
  for (const rules of eachRules(classNames)) Object.assign(rules.added, defaults);
  acceptOptions(classNames, Object.keys(defaults).join(' '));
  patch(classNames, (Original) => {
    class Mended extends Original {
      override getConfig() {
        const config = super.getConfig();
        for (const [key, usual] of Object.entries(defaults)) {
          const value = Reflect.get(this, key) as tf.serialization.ConfigDictValue;
          if (value !== usual) config[key] = value;
        }
        return config;
      }
    }
    Object.assign(Mended.prototype, defaults);
    return Mended;
  });
}

const isOff = (value: unknown) => value === undefined || value === null || value === false;

/** Options of Keras's that are not built. Each may have the given value, or be off. */
export function refuseOptions(classNames: string, harmless: Options): void {
  acceptOptions(classNames, Object.keys(harmless).join(' '));
  for (const className of classNames.split(' ')) {
    beforeConstruction(className, (options) => {
      for (const [key, value] of Object.entries(harmless)) {
        if (!isOff(options[key]) && options[key] !== value) refuse(className, key, options[key]);
      }
    });
  }
}

/** Refuses a value outside a list, which tfjs would take for one in it. */
export function limitOption(classNames: string, option: string, values: string[]): void {
  for (const className of classNames.split(' ')) {
    beforeConstruction(className, (options) => {
      const value = (options[option] ??= undefined);
      if (value === undefined || values.includes(value as string)) return;
      refuse(className, option, value, `It takes ${values.join(', ')}`);
    });
  }
}

function construct(className: string, given: unknown, make: (options: Options) => Made): Made {
  const {before, after, added} = rulesOf(className);
  const options = {...(given as Options)};
  for (const check of before) check(options);
  const made = make(Object.fromEntries(Object.entries(options).filter(([key]) => !(key in added))));
  for (const [key, usual] of Object.entries(added)) Reflect.set(made, key, options[key] ?? usual);
  for (const finish of after) finish(made as never, options);
  return made;
}

/** In a file, a key that nothing reads is an option of some version of Keras. */
function refuseUnread(className: string, config: Options, made: Made): void {
  const read = made.getConfig();
  for (const [key, value] of Object.entries(config)) {
    if (isOff(value) || key in read || rulesOf(className).accepted.has(key)) continue;
    refuse(className, key, value);
  }
}

/** The class that a function such as `tf.layers.avgPool2d` makes. */
function classMadeBy(factory: string): string | undefined {
  const name = factory
    .toLowerCase()
    .replace(/^avg/, 'average')
    .replace(/pool(?=\d)/, 'pooling');
  return Object.keys(registry).find((key) => /^[A-Z]/.test(key) && key.toLowerCase() === name);
}

/** Makes `tf.layers`, `tf.initializers` and the loader follow the rules. Returns the classes' names. */
export function interceptConstruction(): string {
  const loaders = new Map<string, tf.serialization.FromConfigMethod<Made>>();
  for (const factories of [tf.layers, tf.initializers] as object[]) {
    for (const [name, factory] of Object.entries(factories) as [string, () => Made][]) {
      const className = /^[a-z]/.test(name) && classMadeBy(name);
      if (!className) continue;
      Reflect.set(factories, name, (given: unknown) => construct(className, given, factory));
      loaders.set(className, registry[className]![1]);
    }
  }
  for (const [className, original] of loaders) {
    const entry = registry[className]!;
    entry[1] = entry[0].fromConfig = ((cls, config, ...rest: []) => {
      const made = construct(className, config, (options) =>
        original(cls, options as typeof config, ...rest),
      );
      if (cls === entry[0]) refuseUnread(className, config, made);
      return made;
    }) as typeof original as never;
  }
  return [...loaders.keys()].join(' ');
}
