// The functions of `tf.node` that need TensorFlow itself. They keep tfjs-node's types, so that a
// program that mentions them still compiles.
import type {
  CustomCallback,
  InferenceModel,
  MetaGraph,
  ModelPredictConfig,
  NamedTensorMap,
  Scalar,
  Tensor,
} from '@tensorflow/tfjs';

type Tensors = Tensor | Tensor[] | NamedTensorMap;

export interface TFSavedModel extends InferenceModel {
  readonly outputNodeNames: Record<string, string>;
  predict(inputs: Tensors, config?: ModelPredictConfig): Tensors;
  dispose(): void;
}

export interface SummaryFileWriter {
  scalar(name: string, value: Scalar | number, step: number, description?: string): void;
  histogram(name: string, data: Tensor, step: number, buckets?: number, description?: string): void;
  flush(): void;
}

export interface TensorBoardCallbackArgs {
  updateFreq?: 'batch' | 'epoch';
  histogramFreq?: number;
}

const ADVICE = {
  SavedModel: 'Convert the model with tensorflowjs_converter, and use tf.loadGraphModel.',
  TensorBoard: 'Record the logs in a callback of your own, such as onEpochEnd.',
};

function refusal(name: string, feature: keyof typeof ADVICE): () => never {
  return () => {
    throw new Error(`${name}: ${feature} is not supported by weft-node. ${ADVICE[feature]}`);
  };
}

/** For a function that returns a promise, whose callers expect its errors there. */
function rejection(name: string): () => Promise<never> {
  return () => Promise.resolve().then(refusal(name, 'SavedModel'));
}

/** Not supported: the promise is rejected. */
export const loadSavedModel: (
  path: string,
  tags?: string[],
  signature?: string,
) => Promise<TFSavedModel> = rejection('loadSavedModel');

/** Not supported: the promise is rejected. */
export const getMetaGraphsFromSavedModel: (path: string) => Promise<MetaGraph[]> = rejection(
  'getMetaGraphsFromSavedModel',
);

/** Not supported: it throws. */
export const getNumOfSavedModels: () => number = refusal('getNumOfSavedModels', 'SavedModel');

/** Not supported: it throws. */
export const summaryFileWriter: (
  logdir: string,
  maxQueue?: number,
  flushMillis?: number,
  filenameSuffix?: string,
) => SummaryFileWriter = refusal('summaryFileWriter', 'TensorBoard');

/** Not supported: it throws. */
export const tensorBoard: (logdir?: string, args?: TensorBoardCallbackArgs) => CustomCallback =
  refusal('tensorBoard', 'TensorBoard');
