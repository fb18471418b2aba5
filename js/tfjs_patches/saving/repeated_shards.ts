// Over HTTP, tfjs fetches and keeps a shard once for each time that the manifest lists it, so a
// manifest of 10 KB and one small shard can take gigabytes.
import * as tf from '@tensorflow/tfjs';

/** What tfjs's types keep to themselves. */
interface HttpHandler {
  path: string;
  getWeightUrls: (this: HttpHandler, manifest: tf.io.WeightsManifestConfig) => Promise<string[]>;
}

export function refuseRepeatedShards(): void {
  const handlers = tf.io.http('model.json').constructor.prototype as HttpHandler;
  const {getWeightUrls} = handlers;
  handlers.getWeightUrls = async function (manifest) {
    const seen = new Set<string>();
    for (const name of manifest.flatMap((group) => group.paths)) {
      if (seen.has(name)) throw new Error(`${this.path}: it lists '${name}' more than once`);
      seen.add(name);
    }
    return getWeightUrls.call(this, manifest);
  };
}
