// How tfjs calls its kernels. It names their inputs, where Weft takes them in order.
import type {NamedTensorInfoMap, TensorInfo} from '@tensorflow/tfjs-core';

/** Kernels by their inputs. `name?` is optional, `...name` is a list, and `...` an unnamed one. */
const KERNELS_BY_INPUTS: Record<string, string> = {
  '': 'Fill LinSpace Range',
  '...': 'AddN Concat Einsum Gradient Pack',
  'x': `Abs Acos Acosh All Any ArgMax ArgMin Asin Asinh Atan Atanh AvgPool AvgPool3D BatchToSpaceND
    Cast Ceil ClipByValue ComplexAbs Cos Cosh Cumprod Cumsum DepthToSpace Diag Elu Erf Exp Expm1
    Floor IsFinite IsInf IsNan LeakyRelu Log Log1p LogicalNot LRN Max MaxPool MaxPool3D
    MaxPoolWithArgmax Mean Min MirrorPad Neg OnesLike PadV2 Prod Reciprocal Relu Relu6 Reverse Round
    Rsqrt Selu Sigmoid Sign Sin Sinh Slice Softplus SpaceToBatchND SplitV Sqrt Square
    StaticRegexReplace Step StridedSlice Sum Tan Tanh Tile TopK Transpose Unique ZerosLike`,
  'a b': `Add Atan2 BatchMatMul BitwiseAnd Equal FloorDiv Greater GreaterEqual Less LessEqual
    LogicalAnd LogicalOr Maximum Minimum Mod Multiply NotEqual Pow RealDiv SquaredDifference Sub`,
  'a b bias? preluActivationWeights?': '_FusedMatMul',
  'boxes scores': 'NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5',
  'condition t e': 'Select',
  'data dataSplits': 'StringNGrams',
  'data indices segmentIds': 'SparseSegmentMean SparseSegmentSum',
  'dy filter': 'Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput',
  'dy input': 'AvgPool3DGrad AvgPoolGrad',
  'dy input output': 'MaxPool3DGrad MaxPoolGrad',
  'dy y': 'EluGrad',
  'image': 'FlipLeftRight RotateWithOffset',
  'image boxes boxInd': 'CropAndResize',
  'image transforms': 'Transform',
  'images': 'ResizeBilinear ResizeNearestNeighbor',
  'images dy': 'ResizeBilinearGrad ResizeNearestNeighborGrad',
  'indices': 'OneHot',
  'indices updates': 'ScatterNd',
  'indices values denseShape defaultValue': 'SparseFillEmptyRows',
  'input': 'ExpandDims FFT IFFT Imag Real StringToHashBucketFast',
  'input delimiter': 'StringSplit',
  'inputIndices inputShape newShape': 'SparseReshape',
  'logits': 'Multinomial Softmax',
  'params indices': 'GatherNd',
  '...paramsNestedSplits paramsDenseValues indices': 'RaggedGather',
  'real imag': 'Complex',
  's0 s1': 'BroadcastArgs',
  'shape values defaultValue ...rowPartitionTensors': 'RaggedTensorToTensor',
  'sortedSequence values': 'SearchSorted',
  'sparseIndices sparseValues defaultValue': 'SparseToDense',
  'starts limits deltas': 'RaggedRange',
  'tensor indices updates': 'TensorScatterUpdate',
  'value': 'Unpack',
  'x alpha': 'Prelu',
  'x dy': 'Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter',
  'x filter': 'Conv2D Conv3D DepthwiseConv2dNative Dilation2D',
  'x filter bias? preluActivationWeights?': 'FusedConv2D FusedDepthwiseConv2D',
  'x filter dy': 'Dilation2DBackpropFilter Dilation2DBackpropInput',
  'x indices': 'GatherV2',
  'x scale? offset? mean variance': 'FusedBatchNorm',
  'x segmentIds': 'UnsortedSegmentSum',
  'x weights': 'Bincount DenseBincount',
  'x y dy': 'LRNGrad',
};

/** These return a list even when it has one tensor. */
const RETURNS_LIST = /^(Gradient|RaggedGather|SplitV|Unpack)$/;

/** tfjs's tests compare the errors of these with whole texts, which don't start with an op. */
const HAS_BARE_ERRORS = /^(Einsum|Ragged(Gather|Range)|Sparse(FillEmptyRows|Reshape|Segment.*))$/;

type OrderedInputs = (TensorInfo | undefined)[];

export interface Convention {
  kernelName: string;
  /** Puts the inputs in order. One that holds a list of tensors is spliced in at its place. */
  order: (inputs: NamedTensorInfoMap) => OrderedInputs;
  returnsList: boolean;
  hasBareErrors: boolean;
}

function orderOf(kernelName: string, signature: string): Convention['order'] {
  if (signature === '...') return Object.values;
  const parameters = (signature.match(/\S+/g) ?? []).map((word) => ({
    name: word.replace(/[?.]/g, ''),
    isOptional: word.endsWith('?'),
  }));
  const order = (inputs: NamedTensorInfoMap) =>
    parameters.map(({name, isOptional}) => {
      const input = inputs[name] ?? undefined;
      if (input !== undefined || isOptional) return input;
      throw new Error(`${kernelName}: input '${name}' is missing`);
    });
  // Most calls are of these two kinds, and V8 finds a property far sooner by a name that it knows.
  if (signature === 'x') return (inputs) => (inputs.x ? [inputs.x] : order(inputs));
  if (signature === 'a b') {
    return (inputs) => (inputs.a && inputs.b ? [inputs.a, inputs.b] : order(inputs));
  }
  return signature.includes('...') ? (inputs) => order(inputs).flat() : order;
}

export const CONVENTIONS: readonly Convention[] = Object.entries(KERNELS_BY_INPUTS).flatMap(
  ([signature, kernelNames]) =>
    kernelNames.split(/\s+/).map((kernelName) => ({
      kernelName,
      order: orderOf(kernelName, signature),
      returnsList: RETURNS_LIST.test(kernelName),
      hasBareErrors: HAS_BARE_ERRORS.test(kernelName),
    })),
);
