// The handler behind `file://` and `tf.io.fileSystem`.
import {resolve} from 'node:path';
import {types} from 'node:util';
import {io} from '@tensorflow/tfjs-core';
import {pathOfUrl} from './file_url';
import {readBinaryModel, readModel, type WeightSource, writeModel} from './model_files';

/** Loads and saves models on disk. */
export class NodeFileSystem implements io.IOHandler {
  static readonly URL_SCHEME = 'file://';

  protected readonly path: string | [topology: string, manifest: string];

  /** `path` is as for `fileSystem`. */
  constructor(path: string | string[]) {
    if (Array.isArray(path) && path.length !== 2) {
      throw new Error(`fileSystem: a list must have 2 paths, but has ${path.length}`);
    }
    this.path = Array.isArray(path)
      ? (path.map((each) => resolve(each)) as [string, string])
      : resolve(path);
  }

  /** Reads the model, once its files are known to fit its manifest. */
  load(): Promise<io.ModelArtifacts> {
    return Array.isArray(this.path) ? readBinaryModel(...this.path) : readModel(this.path);
  }

  /** Writes model.json and weights.bin. Whatever happens, the old model or the new one is whole. */
  async save(artifacts: io.ModelArtifacts): Promise<io.SaveResult> {
    const {weightData = [], ...fields} = artifacts;
    const parts = [weightData].flat().map(bytesOf);
    return this.saveFrom(fields, () => parts);
  }

  /** The same, with weights that stay where they lie until the save has its turn. */
  async saveFrom(artifacts: io.ModelArtifacts, weights: WeightSource): Promise<io.SaveResult> {
    if (Array.isArray(this.path))
      throw new Error('fileSystem: a model is saved to one path, not two');
    const {modelTopology} = artifacts;
    if (types.isAnyArrayBuffer(modelTopology) || ArrayBuffer.isView(modelTopology)) {
      throw new Error('fileSystem: saving a binary topology is not supported');
    }
    const info = io.getModelArtifactsInfoForJSON(artifacts);
    const weightDataBytes = await writeModel(this.path, artifacts, weights);
    return {modelArtifactsInfo: {...info, weightDataBytes}};
  }
}

function bytesOf(part: ArrayBuffer | ArrayBufferView): Uint8Array {
  return ArrayBuffer.isView(part)
    ? new Uint8Array(part.buffer, part.byteOffset, part.byteLength)
    : new Uint8Array(part);
}

/**
 * A handler that saves into the folder `path`, or loads the model.json at `path`. It can also load
 * from two paths: a binary topology's and a weights manifest's.
 */
export function fileSystem(path: string | string[]): NodeFileSystem {
  return new NodeFileSystem(path);
}

/** A handler for a `file://` URL. For any other it gives null, which tfjs's type omits. */
export function nodeFileSystemRouter(url: string | string[]): NodeFileSystem {
  const isOurs = [url].flat().every((each) => each.startsWith(NodeFileSystem.URL_SCHEME));
  if (!isOurs) return null as never;
  return fileSystem(Array.isArray(url) ? url.map(pathOfUrl) : pathOfUrl(url));
}
