// Telling the gradients that the user registers from tfjs's own, which share one registry.
import {readFileSync} from 'node:fs';
import {getGradient, type GradConfig} from '@tensorflow/tfjs-core';

/** tfjs and tfjs-layers each register all of theirs in one run, from the first to the last. */
const [FIRST_OF_TFJS, LAST_OF_TFJS] = ['Abs', 'ZerosLike'];
const BUNDLE_OF_TFJS = /@tensorflow[\\/]tfjs(-layers)?[\\/]dist[\\/]tf[\w.-]*\.js$/;

const ofTfjs = new WeakSet<GradConfig>();

function runOfTfjs(configs: GradConfig[]): GradConfig[] {
  const names = configs.map(({kernelName}) => kernelName);
  const start = names.lastIndexOf(FIRST_OF_TFJS);
  return start < 0 ? [] : configs.slice(start, names.lastIndexOf(LAST_OF_TFJS) + 1);
}

/**
 * A gradient that the user registered before this package was loaded stands in the place of
 * tfjs's, and only its text tells it apart: that is not in the file that the rest came from.
 */
function withoutReplacements(configs: GradConfig[]): GradConfig[] {
  const paths = Object.keys(require.cache ?? {}).filter((path) => BUNDLE_OF_TFJS.test(path));
  for (const path of paths.reverse()) {
    const text = readFileSync(path, 'latin1');
    const found = configs.filter(({gradFunc}) => text.includes(String(gradFunc)));
    if (found.length > configs.length / 2) return found;
  }
  return configs;
}

/** Takes note of the gradients that tfjs has registered, and of those that it will. */
export function followRegistry(): void {
  const {_tfGlobals: globals} = globalThis as unknown as {_tfGlobals: Map<string, unknown>};
  const registry = globals.get('gradRegistry') as Map<string, GradConfig>;
  for (const config of withoutReplacements(runOfTfjs([...registry.values()]))) ofTfjs.add(config);

  let latest: GradConfig[] = [];
  const set = registry.set.bind(registry);
  registry.set = (kernelName, config) => {
    latest.push(config);
    queueMicrotask(() => (latest = []));
    if (kernelName === LAST_OF_TFJS) for (const each of runOfTfjs(latest)) ofTfjs.add(each);
    return set(kernelName, config);
  };
}

/** The gradient that the user has registered for a kernel, if any. */
export function usersGradient(kernelName: string): GradConfig | undefined {
  const config = getGradient(kernelName) as GradConfig | undefined;
  return config === undefined || ofTfjs.has(config) ? undefined : config;
}
