// The functions of `tf.node` that need TensorFlow itself. They keep tfjs-node's types, so that a
// program that mentions them still compiles.
import type {
  InferenceModel,
  MetaGraph,
  ModelPredictConfig,
  NamedTensorMap,
  Tensor,
} from '@tensorflow/tfjs';

type Tensors = Tensor | Tensor[] | NamedTensorMap;

export interface TFSavedModel extends InferenceModel {
  readonly outputNodeNames: Record<string, string>;
  predict(inputs: Tensors, config?: ModelPredictConfig): Tensors;
  dispose(): void;
}

const ADVICE = 'Convert the model with tensorflowjs_converter, and use tf.loadGraphModel.';

function refusal(name: string): () => never {
  return () => {
    throw new Error(`${name}: SavedModel is not supported by weft-node. ${ADVICE}`);
  };
}

/** For a function that returns a promise, whose callers expect its errors there. */
function rejection(name: string): () => Promise<never> {
  return () => Promise.resolve().then(refusal(name));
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
export const getNumOfSavedModels: () => number = refusal('getNumOfSavedModels');
