// Between tfjs's artifacts and the addon, which reads and writes the files.
import {getSystemErrorName, TextDecoder} from 'node:util';
import {io} from '@tensorflow/tfjs-core';
import {addon, type Handle} from '../core/addon';

/** Gives the tensors or the bytes that make weights.bin. */
export type WeightSource = () => (Handle | Uint8Array)[];

/** Gives an error from the system a `code`, as those of `node:fs` have. */
function throwWithCode(error: NodeJS.ErrnoException): never {
  if (error.errno !== undefined) error.code = getSystemErrorName(error.errno);
  throw error;
}

/** The first call finds the size. Only a save of another size meanwhile makes for a third. */
async function readWithWeights(file: string): Promise<[json: unknown, weights: ArrayBuffer]> {
  for (let weights = new ArrayBuffer(0); ; ) {
    const {text, size} = await addon.readModel(file, weights).catch(throwWithCode);
    if (size === weights.byteLength) return [JSON.parse(new TextDecoder().decode(text)), weights];
    weights = new ArrayBuffer(size);
  }
}

/** Reads a model.json and the weights that it names. */
export async function readModel(file: string): Promise<io.ModelArtifacts> {
  const [json, weights] = await readWithWeights(file);
  const {modelTopology, weightsManifest} = json as Partial<io.ModelJSON>;
  if (modelTopology == null && weightsManifest == null) {
    throw new Error(`${file} is not a tfjs model: it has no modelTopology or weightsManifest`);
  }
  const specs = io.getWeightSpecs(weightsManifest ?? []);
  return io.getModelArtifactsForJSONSync(json as io.ModelJSON, specs, weights);
}

/** Reads a topology as bytes, and the weights that a separate manifest names. */
export async function readBinaryModel(
  topology: string,
  manifest: string,
): Promise<io.ModelArtifacts> {
  const {buffer} = await addon.readFile(topology).catch(throwWithCode);
  const [groups, weightData] = await readWithWeights(manifest);
  if (!Array.isArray(groups)) throw new Error(`${manifest}: a manifest must be a list of groups`);
  const weightSpecs = io.getWeightSpecs(groups as io.WeightsManifestConfig);
  return {modelTopology: Buffer.from(buffer), weightSpecs, weightData};
}

/** Saves run in the order of their calls, so that the last one stays even if none was awaited. */
let lastSave: Promise<unknown> = Promise.resolve();

/** Writes model.json and weights.bin into a folder, and gives the size of the latter. */
export function writeModel(
  folder: string,
  {weightSpecs = [], ...fields}: io.ModelArtifacts,
  weights: WeightSource,
): Promise<number> {
  const weightsManifest = [{paths: ['weights.bin'], weights: weightSpecs}];
  const text = JSON.stringify({...fields, weightsManifest});
  const saving = lastSave.then(() => addon.writeModel(folder, text, weights()));
  lastSave = saving.catch(() => {});
  return saving.catch(throwWithCode);
}
