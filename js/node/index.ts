// `weft-node`, which stands in for `@tensorflow/tfjs-node`. Importing it registers the backend
// `tensorflow`, the `file://` scheme and the progress bar of `fit`.
import * as tf from '@tensorflow/tfjs';
import {fileSystem, nodeFileSystemRouter} from './file_system';
import {installGradients} from '../core/gradients';
import * as images from './images';
import {registerKernels} from '../core/kernels';
import {ProgbarLogger} from './progress';
import {patchGraphModels} from '../tfjs_patches/graph_models';
import {patchLayers, readingKeras} from '../tfjs_patches/layers';
import {patchLoading} from '../tfjs_patches/loading';
import {patchLosses} from '../tfjs_patches/losses';
import {patchOptimizers, patchOptimizersAgainstSpecs} from '../tfjs_patches/optimizers';
import type {adamw} from '../tfjs_patches/optimizers/adamw';
import {patchSaving} from '../tfjs_patches/saving';
import {patchTraining} from '../tfjs_patches/training';
import {patchValues} from '../tfjs_patches/values';
import {summaryFileWriter, tensorBoard} from './tensorboard';
import * as unsupported from './unsupported';
import {WeftBackend} from '../core/weft_backend';

export * from '@tensorflow/tfjs';
// This also declares `layers.multiHeadAttention`.
export type {MultiHeadAttentionArgs} from '../tfjs_patches/layers/attention';

// eslint-disable-next-line @typescript-eslint/no-require-imports -- It is outside tsc's root.
const ownVersion = (require('../../../package.json') as {version: string}).version;

/** tfjs's versions, and ours. `tfjs-node` is the version whose interface this is. */
export const version = {...tf.version, 'tfjs-node': tf.version.tfjs, 'weft-node': ownVersion};

/** A handler that loads a model from an HTTP server, or posts one to it. */
function nodeHTTPRequest(
  url: string,
  requestInit?: RequestInit,
  weightPathPrefix?: string,
): tf.io.IOHandler {
  return tf.io.http(url, {requestInit, weightPathPrefix});
}

// Before `io` is copied, since these mend some of it.
patchLayers();
patchLoading();

/** tfjs's `io`, with the handlers that only Node has. */
export const io: typeof tf.io & {
  fileSystem: typeof fileSystem;
  nodeHTTPRequest: typeof nodeHTTPRequest;
} = {...tf.io, fileSystem: (path) => readingKeras(fileSystem(path)), nodeHTTPRequest};

/** The image codecs, TensorBoard's logs, and the SavedModel functions, which are not supported. */
export const node = {...images, summaryFileWriter, tensorBoard, ...unsupported};

/** tfjs's own `train`, which gains `adamw` below. */
export const train = tf.train as typeof tf.train & {adamw: typeof adamw};

/** Weft, with the properties by which libraries recognise tfjs-node's backend. */
class TensorFlowBackend extends WeftBackend {
  readonly isGPUPackage = false;
  readonly isUsingGpuDevice = false;
  readonly binding = {TF_Version: `weft-${ownVersion}`, isUsingGpuDevice: () => false};
}

/** That of tfjs-node's backend. */
const PRIORITY = 3;

// A project may hold the package twice, under its own name and under the alias.
if (tf.registerBackend('tensorflow', () => new TensorFlowBackend(), PRIORITY)) {
  registerKernels('tensorflow');
  installGradients();
  patchValues();
}
if (tf.io.getSaveHandlers('file://').length === 0) {
  tf.io.registerLoadRouter(nodeFileSystemRouter);
  tf.io.registerSaveRouter(nodeFileSystemRouter);
  patchSaving();
  tf.registerCallbackConstructor(1, ProgbarLogger);
}
patchGraphModels();
patchLosses();
patchOptimizers();
patchOptimizersAgainstSpecs();
patchTraining();
void tf.setBackend('tensorflow');
