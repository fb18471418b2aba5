// The handler behind `file://` and `tf.io.fileSystem`.
import {existsSync} from 'node:fs';
import {resolve} from 'node:path';
import {unescape} from 'node:querystring';
import {io} from '@tensorflow/tfjs-core';
import {readBinaryModel, readModel} from './model_reader';
import {writeModel} from './model_writer';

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
    if (Array.isArray(this.path))
      throw new Error('fileSystem: a model is saved to one path, not two');
    const {modelTopology} = artifacts;
    if (modelTopology instanceof ArrayBuffer || ArrayBuffer.isView(modelTopology)) {
      throw new Error('fileSystem: saving a binary topology is not supported');
    }
    const modelArtifactsInfo = io.getModelArtifactsInfoForJSON(artifacts);
    await writeModel(this.path, artifacts);
    return {modelArtifactsInfo};
  }
}

/**
 * A handler that saves into the folder `path`, or loads the model.json at `path`. It can also load
 * from two paths: a binary topology's and a weights manifest's.
 */
export function fileSystem(path: string | string[]): NodeFileSystem {
  return new NodeFileSystem(path);
}

/**
 * What follows the scheme is a plain path, as in tfjs-node. But a true URL has escapes such as %20,
 * which are decoded if the first name that has any exists only that way.
 */
function pathOf(url: string): string {
  const plain = url.slice(NodeFileSystem.URL_SCHEME.length);
  const start = /^[^%]*%[^/]*/.exec(plain)?.[0];
  const isEscaped = start !== undefined && !existsSync(start) && existsSync(unescape(start));
  return isEscaped ? unescape(plain) : plain;
}

/** A handler for a `file://` URL. For any other it gives null, which tfjs's type omits. */
export function nodeFileSystemRouter(url: string | string[]): NodeFileSystem {
  const isOurs = [url].flat().every((each) => each.startsWith(NodeFileSystem.URL_SCHEME));
  if (!isOurs) return null as never;
  return fileSystem(Array.isArray(url) ? url.map(pathOf) : pathOf(url));
}
