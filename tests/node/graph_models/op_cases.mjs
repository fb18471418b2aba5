// A node of each op: its inputs, its attributes, and how many outputs to compare.
import {flags, FLOAT, floats, INT, ints, noise, shapeOf, strings} from './graphs.mjs';

const each = (names, ...rest) => names.split(' ').map((name) => [name, ...rest]);

const x = noise([2, 3]);
const unit = noise([2, 3], 0.1, 0.9);
const image = noise([2, 5, 6, 4]);
const volume = noise([1, 4, 4, 5, 2]);
const [filter, depthFilter, bias] = [noise([3, 2, 4, 3]), noise([2, 3, 4, 2]), noise([3])];
const window = {strides: [1, 2, 1, 1], dilations: [1, 1, 1, 1], padding: 'SAME'};
const pool = {strides: [1, 2, 1, 1], ksize: [1, 2, 3, 1], padding: 'SAME'};
const fused = (...ops) => ({fused_ops: ops, num_args: ops.includes('Prelu') ? 2 : 1});
const boxes = floats([0, 0, 1, 1, 0, 0.1, 1, 1.1, 0, 5, 1, 6, 0, 5.6, 1, 6.6], [4, 4]);
const suppress = [boxes, floats([0.9, 0.75, 0.6, 0.95]), ints(4), floats(0.5)];
const statistics = [image, noise([4]), noise([4]), noise([4]), noise([4], 0.5, 2)];
const sparse = ints([0, 1, 2, 0], [2, 2]);

/** Those whose results tfjs's own executor decides. */
export const AS_IN_TFJS = [
  ...each(
    'Abs Asinh Atan Ceil Cos Cosh Elu Erf Exp Expm1 Floor Identity LogSoftmax Neg OnesLike Rank ' +
      'Reciprocal Relu Relu6 Round Selu Shape Sigmoid Sign Sin Sinh Size Snapshot Softmax ' +
      'Softplus Square StopGradient Tan Tanh ZerosLike',
    [x],
  ),
  ...each('Acos Asin Atanh Log Log1p Rsqrt Sqrt', [unit]),
  ['Acosh', [noise([4], 1, 3)]],
  ...each('IsFinite IsInf IsNan', [floats([1, NaN, -Infinity])]),
  ...each(
    'Add AddV2 Atan2 BiasAdd Div FloorMod Maximum Minimum Mod Mul Prelu RealDiv ' +
      'SquaredDifference Sub',
    [x, noise([3])],
  ),
  ...each('Equal Greater GreaterEqual Less LessEqual NotEqual FloorDiv', [ints([1, 6, 3]), ints([3, 5, 3])]),
  ...each('LogicalAnd LogicalOr', [flags([1, 1, 0, 0]), flags([1, 0, 1, 0])]),
  ['LogicalNot', [flags([1, 0])]],
  ['DivNoNan', [x, floats([1, 0, 2])]],
  ['Pow', [unit, x]],
  ['AddN', [x, unit, x]],
  ['LeakyRelu', [x], {alpha: 0.3}],
  ['ClipByValue', [x, floats(-1), floats(0.5)]],
  ['Cast', [x], {DstT: {type: 'DT_INT64'}}],
  ['Complex', [x, unit]],
  ...each('Select SelectV2', [flags([1, 0, 1, 0, 0, 1], [2, 3]), x, unit]),

  ...each('EuclideanNorm Max Mean Min Prod Sum', [image, ints([1, -1])], {keep_dims: true}),
  ['Sum', [x, ints([])]],
  ...each('All Any', [flags([1, 0, 1, 1], [2, 2]), ints(1)]),
  ...each('ArgMax ArgMin', [image, ints(2)]),
  ...each('Cumprod Cumsum', [x, ints(1)], {exclusive: true, reverse: true}),
  ['Bincount', [ints([1, 1, 3]), ints(5), floats([1, 2, 4])]],
  ['DenseBincount', [ints([1, 1, 3, 0], [2, 2]), ints(4), floats([])], {binary_output: true}],
  ...each('LowerBound UpperBound', [floats([1, 2, 2, 5], [1, 4]), floats([2, 0], [1, 2])]),
  ['TopKV2', [x, ints(2)], {sorted: true}, 2],
  ['Unique', [ints([4, 1, 4, 2])], {}, 2],
  ['UniqueV2', [ints([1, 2, 1, 3, 4, 3], [2, 3]), ints([1])], {}, 2],
  ['ListDiff', [ints([1, 2, 3, 4]), ints([3, 1])], {}, 2],
  ['Where', [floats([0, 1, 2, 0], [2, 2])]],

  ['MatMul', [x, noise([2, 4])], {transpose_a: true}],
  ...each('BatchMatMul BatchMatMulV2', [noise([2, 3, 4]), noise([2, 5, 4])], {adj_y: true}),
  ['_FusedMatMul', [x, noise([3, 3]), bias], {...fused('BiasAdd', 'LeakyRelu'), leakyrelu_alpha: 0.1}],
  ['Einsum', [x, unit], {equation: 'ij,kj->ki'}],
  ['RFFT', [noise([2, 8]), ints([8])]],

  ['Conv1D', [noise([2, 7, 4]), noise([3, 4, 2])], {stride: 2, padding: 'SAME'}],
  ['Conv2D', [image, filter], window],
  ['Conv2D', [image, filter], {...window, padding: 'EXPLICIT', explicit_paddings: [0, 0, 1, 2, 0, 1, 0, 0]}],
  ['Conv2D', [image, filter], {strides: [1, 1, 1, 1], dilations: [1, 2, 2, 1], padding: 'VALID'}],
  ['_FusedConv2D', [image, filter, bias], {...window, ...fused('BiasAdd', 'Relu6')}],
  ['_FusedConv2D', [image, filter, bias, noise([1, 1, 3])], {...window, ...fused('BiasAdd', 'Prelu')}],
  ['_FusedConv2D', [image, filter, bias], {...window, fused_ops: ['NoOp', 'Prelu'], num_args: 1}],
  ...each('DepthwiseConv2d DepthwiseConv2dNative', [image, depthFilter], window),
  ['FusedDepthwiseConv2dNative', [image, depthFilter, noise([8])], {...window, ...fused('BiasAdd', 'Elu')}],
  ['Conv2DBackpropInput', [ints([2, 5, 6, 4]), filter, noise([2, 3, 6, 3])], window],
  ['Conv3D', [volume, noise([2, 2, 3, 2, 3])], {strides: [1, 1, 2, 1, 1], dilations: [1, 1, 1, 1, 1], padding: 'SAME', data_format: 'NDHWC'}],
  ...each('AvgPool MaxPool', [image], pool),
  ['MaxPoolWithArgmax', [image], {...pool, include_batch_in_index: true}, 2],
  ...each('AvgPool3D MaxPool3D', [volume], {strides: [1, 1, 2, 1, 1], ksize: [1, 2, 2, 3, 1], padding: 'VALID'}),
  ['Dilation2D', [image, noise([2, 2, 4])], {strides: [1, 1, 1, 1], rates: [1, 2, 1, 1], padding: 'SAME'}],
  ...each('FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3', statistics, {epsilon: 0.01, is_training: false}),
  ['LRN', [image], {depth_radius: 1, alpha: 0.5}],
  ...each('ResizeBilinear ResizeNearestNeighbor', [image, ints([7, 4])], {half_pixel_centers: true}),
  ['CropAndResize', [image, floats([0.1, 0, 1.2, 0.7], [1, 4]), ints([1]), ints([3, 2])], {method: 'bilinear', extrapolation_value: 7}],
  ['ImageProjectiveTransformV3', [noise([1, 5, 6, 2]), floats([0.7, 0.2, 0.1, 0, 1, -1, 0, 0], [1, 8]), ints([5, 6]), floats(3)], {interpolation: 'BILINEAR', fill_mode: 'CONSTANT'}],
  ['NonMaxSuppressionV2', suppress],
  ['NonMaxSuppressionV3', [...suppress, floats(0.7)]],
  ['NonMaxSuppressionV4', [...suppress, floats(0.7)], {pad_to_max_output_size: true}, 2],
  ['NonMaxSuppressionV5', [...suppress.with(3, floats(1)), floats(0.1), floats(0.5)], {}, 2],

  ['Fill', [ints([2, 3]), ints(7)], {T: INT}],
  ['LinSpace', [floats(1), floats(2), ints(5)]],
  ['OneHot', [ints([2, 0]), ints(3), floats(5), floats(-1)], {T: FLOAT}],
  ...each('Ones Zeros', [ints([2, 1])], {T: INT}),
  ['Range', [ints(7), ints(0), ints(-2)], {Tidx: INT}],
  ['IdentityN', [x, image], {}, 2],
  ['BroadcastArgs', [ints([2, 1]), ints([4, 1, 3])]],
  ['BroadcastTo', [x, ints([2, 2, 3])]],
  ['BatchToSpaceND', [image, ints([1, 2]), ints([0, 1, 2, 0], [2, 2])]],
  ['SpaceToBatchND', [image, ints([2, 3]), ints([1, 0, 0, 0], [2, 2])]],
  ['DepthToSpace', [image], {block_size: 2, data_format: 'NHWC'}],
  ['EnsureShape', [x, ints([2, 3])]],
  ['ExpandDims', [x, ints(-1)]],
  ['Squeeze', [noise([1, 2, 1])], {squeeze_dims: [2]}],
  ['Squeeze', [noise([1, 2, 1])], {squeeze_dims: []}],
  ['Reshape', [x, ints([3, -1])]],
  ['Transpose', [image, ints([0, 3, 1, 2])]],
  ['MirrorPad', [x, ints([1, 0, 2, 1], [2, 2])], {mode: 'SYMMETRIC'}],
  ['Pad', [x, ints([1, 0, 2, 1], [2, 2])]],
  ['PadV2', [x, ints([1, 0, 2, 1], [2, 2]), floats(4)]],
  ['Reverse', [x, flags([0, 1])]],
  ['ReverseV2', [x, ints([0])]],
  ['Tile', [x, ints([2, 1])]],
  ['Concat', [ints(1), x, unit], {N: 2}],
  ['ConcatV2', [x, unit, x, ints(0)], {N: 3}],
  ['Pack', [x, unit], {axis: 1}],
  ['Unpack', [x], {axis: 1, num: 3}, 3],
  ['Split', [ints(2), image], {num_split: 3}, 3],
  ['SplitV', [image, ints([1, -1]), ints(1)], {num_split: 2}, 2],
  ['Slice', [x, ints([1, 1]), ints([1, -1])]],
  ['StridedSlice', [image, ints([1, 2, 1, 3]), ints([2, 4, 0, 0]), ints([1, 1, 2, -1])], {begin_mask: 2, end_mask: 4}],
  ['Gather', [x, ints([1, 1, 0])]],
  ['GatherV2', [x, ints([2, 0, 1, 1], [2, 2]), ints(1)], {batch_dims: 1}],
  ['GatherNd', [image, sparse.with(0, [0, 1, 1, 4])]],
  ['ScatterNd', [sparse, floats([5, 6]), ints([3, 2])]],
  ['SparseToDense', [sparse, ints([3, 2]), floats([5, 6]), floats(1)]],
  ['TensorScatterUpdate', [noise([3, 2]), sparse, floats([5, 6])]],

  ['SparseFillEmptyRows', [sparse, floats([5, 6]), ints([4, 2]), floats(9)], {}, 4],
  ['SparseReshape', [sparse, ints([3, 2]), ints([2, -1])], {}, 2],
  ...each('SparseSegmentMean SparseSegmentSum', [x, ints([0, 1, 1]), ints([0, 0, 2])]),
  ['StaticRegexReplace', [strings(['a-b-c'])], {pattern: '-', rewrite: '+', replace_global: false}],
  ['StringNGrams', [strings(['a', 'b', 'c']), ints([0, 2, 3])], {separator: '|', ngram_widths: [2], left_pad: '<', right_pad: '>', pad_width: -1, preserve_short_sequences: false}, 2],
  ['StringSplit', [strings(['a b', 'c  d']), strings(' ')], {skip_empty: true}, 3],
  ['StringToHashBucketFast', [strings(['a', 'weft'])], {num_buckets: 100}],
];

const square = floats([4, 2, 2, 5], [2, 2]);
const counting = (shape) => floats(Array.from({length: shape.reduce((a, b) => a * b)}, (_, i) => i), shape);
const whole = {strides: [1, 1, 1, 1], padding: 'VALID'};

/** Those that tfjs lacks or gets wrong, with what TensorFlow's documentation defines them to give. */
export const AS_IN_TENSORFLOW = [
  ['Erfc', [floats([-3, 0, 0.5, 2.5])], {}, floats([1.99997791, 1, 0.47950012, 4.0695202e-4])],
  ['Softsign', [floats([-3, 1])], {}, floats([-0.75, 0.5])],
  ['Rint', [floats([0.5, 1.5, -1.7])], {}, floats([0, 2, -2])],
  ['Inv', [floats([4])], {}, floats([0.25])],
  ['Invert', [ints([0, 5])], {}, ints([-1, -6])],
  ['BitwiseAnd', [ints([12, -1]), ints([10, 3])], {}, ints([8, 3])],
  ['BitwiseOr', [ints([12, -1, 2 ** 31 - 1]), ints([10, 3, -2])], {}, ints([14, -1, -1])],
  ['BitwiseXor', [ints([12, -1]), ints([10, 3])], {}, ints([6, -4])],
  ['TruncateDiv', [ints([-7, 7]), ints([2, -2])], {}, ints([-3, -3])],
  ['TruncateMod', [ints([-7, 7]), ints([2, -2])], {}, ints([-1, 1])],
  ['MulNoNan', [floats([Infinity, 2]), floats([0, 3])], {}, floats([0, 6])],
  ['Xdivy', [floats([0, 1]), floats([0, 2])], {}, floats([0, 0.5])],
  ['Xlogy', [floats([0, 2]), floats([0, Math.E])], {}, floats([0, 2])],
  ['Xlog1py', [floats([0, 2]), floats([-1, Math.E - 1])], {}, floats([0, 2])],
  ['L2Loss', [square], {}, floats(24.5)],
  ...each('CheckNumerics PreventGradient', [square], {}, square),
  ['EnsureShape', [square], {shape: shapeOf(-1, 2)}, square],
  ['Select', [flags([1, 0]), square, counting([2, 2])], {}, floats([4, 2, 2, 3], [2, 2])],
  ['FakeQuantWithMinMaxArgs', [floats([-1, 1.4, 9])], {min: 0, max: 3, num_bits: 2}, floats([0, 1, 3])],
  ...each('FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel', [floats([-5, 0.6, 9]), floats(-1.2), floats(1.8)], {num_bits: 2}, floats([-1, 1, 2])),
  ['OneHot', [ints([2, 0]), ints(3), floats(1), floats(0)], {axis: 0}, floats([0, 1, 0, 0, 1, 0], [3, 2])],
  ['RFFT', [floats([1, 2, 3]), ints([2])], {}, [[3, 0, -1, 0], [2], 'complex64']],

  ['BatchMatMulV3', [square, square], {}, floats([20, 18, 18, 29], [2, 2])],
  ['_FusedMatMul', [floats([[1]]), floats([[1]]), floats([1])], fused('BiasAdd', 'GeluExact'), floats([[1.9544997]])],
  ['_FusedMatMul', [floats([[1]]), floats([[1]]), floats([1])], fused('BiasAdd', 'GeluApproximate'), floats([[1.9545977]])],
  ['MatrixBandPart', [square, ints(1), ints(0)], {}, floats([4, 0, 2, 5], [2, 2])],
  ['Cholesky', [square], {}, floats([2, 0, 1, 2], [2, 2])],
  ['MatrixDeterminant', [square], {}, floats(16)],
  ['MatrixInverse', [square], {}, floats([5 / 16, -1 / 8, -1 / 8, 1 / 4], [2, 2])],
  ['MatrixSolve', [square, floats([[8], [12]])], {}, floats([[1], [2]])],

  ['BiasAdd', [counting([1, 2, 1, 2]), floats([10, 20])], {data_format: 'NCHW'}, floats([10, 11, 22, 23], [1, 2, 1, 2])],
  ['MaxPool', [counting([1, 2, 1, 4])], {ksize: [1, 1, 1, 2], strides: [1, 1, 1, 2], padding: 'VALID', data_format: 'NCHW'}, floats([1, 3, 5, 7], [1, 2, 1, 2])],
  ['Conv2D', [counting([1, 2, 1, 3]), floats([1, 10], [1, 1, 2, 1])], {...whole, strides: [1, 1, 1, 2], data_format: 'NCHW'}, floats([30, 52], [1, 1, 1, 2])],
  ['Conv2DBackpropInput', [ints([1, 1, 3, 1]), floats([1, 2], [1, 2, 1, 1]), floats([5], [1, 1, 1, 1])], {...whole, dilations: [1, 1, 2, 1]}, floats([5, 0, 10], [1, 1, 3, 1])],
  ['Conv3DBackpropInputV2', [ints([1, 2, 1, 1, 1]), floats([1, 2], [2, 1, 1, 1, 1]), floats([5], [1, 1, 1, 1, 1])], {strides: [1, 1, 1, 1, 1], padding: 'VALID'}, floats([5, 10], [1, 2, 1, 1, 1])],
  ['ExtractImagePatches', [counting([1, 2, 3, 1])], {ksizes: [1, 2, 2, 1], strides: [1, 2, 2, 1], rates: [1, 1, 1, 1], padding: 'SAME'}, floats([0, 1, 3, 4, 2, 0, 5, 0], [1, 1, 2, 4])],
  ['FusedBatchNormV3', [floats([1, 5], [1, 1, 2, 1]), floats([3]), floats([10]), floats([]), floats([])], {is_training: true, epsilon: 5}, floats([8, 12], [1, 1, 2, 1]), floats([3]), floats([8])],
  ['ImageProjectiveTransformV2', [counting([1, 1, 2, 1]), floats([1, 0, 1, 0, 1, 0, 0, 0], [1, 8]), ints([1, 2])], {interpolation: 'NEAREST'}, floats([1, 0], [1, 1, 2, 1])],
  ['NonMaxSuppressionV5', [...suppress, floats(0.7), floats(0)], {pad_to_max_output_size: true}, ints([3, 0, 0, 0]), floats([0.95, 0.9, 0, 0]), ints(2)],

  ['ShapeN', [square, bias], {}, ints([2, 2]), ints([3])],
  ['StridedSlice', [counting([2, 3]), ints([0, 0, -1]), ints([0, 0, 0]), ints([1, 1, -2])], {new_axis_mask: 1, ellipsis_mask: 2, end_mask: 4}, floats([2, 0, 5, 3], [1, 2, 2])],
  ['Diag', [ints([1, 2])], {}, ints([1, 0, 0, 2], [2, 2])],
  ['Roll', [ints([1, 2, 3, 4]), ints([-5]), ints([0])], {}, ints([2, 3, 4, 1])],
  ['ReverseSequence', [counting([3, 2]), ints([3, 2])], {seq_dim: 0, batch_dim: 1}, floats([4, 3, 2, 1, 0, 5], [3, 2])],
  ['SpaceToDepth', [counting([1, 2, 4, 1])], {block_size: 2}, floats([0, 1, 4, 5, 2, 3, 6, 7], [1, 1, 2, 4])],
  ['InvertPermutation', [ints([2, 0, 1])], {}, ints([1, 2, 0])],
  ['SegmentSum', [floats([1, 2, 4]), ints([0, 0, 2])], {}, floats([3, 0, 4])],
  ['UnsortedSegmentSum', [floats([1, 2, 4]), ints([1, 0, 1]), ints(3)], {}, floats([2, 5, 0])],
  ['TensorScatterAdd', [floats([1, 1]), ints([[1], [1]]), floats([2, 3])], {}, floats([1, 6])],
  ['TopK', [floats([1, 3, 2])], {k: 2}, floats([3, 2]), ints([1, 2])],
  ['StaticRegexReplace', [strings(['Ab'])], {pattern: '([[:upper:]])(\\pL)', rewrite: '\\2\\1\\0'}, strings(['bAAb'])],
  ['RaggedGather', [ints([0, 1, 3]), floats([5, 6, 7]), ints([1, 0])], {OUTPUT_RAGGED_RANK: 1}, ints([0, 2, 3]), floats([6, 7, 5])],
  ['RaggedRange', [ints([0, 5]), ints([2, 6]), ints(1)], {}, ints([0, 2, 3]), ints([0, 1, 5])],
  ['RaggedTensorToTensor', [ints(-1), floats([5, 6, 7]), floats(0), ints([0, 1, 3])], {row_partition_types: ['ROW_SPLITS']}, floats([5, 0, 6, 7], [2, 2])],
];
