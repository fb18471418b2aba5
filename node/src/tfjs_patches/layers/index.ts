// The repairs to tfjs's layers, cells, activations and initializers.
import {isUnpatched} from '../once';
import {mendActivations} from './activations';
import {refuseActivityRegularizers} from './activity_regularizers';
import {mendBatchNormalization} from './batch_normalization';
import {mendBidirectional} from './bidirectional';
import {mendCategoryEncoding} from './category_encoding';
import {mendConv1d} from './conv1d';
import {mendDepthwiseConvolution} from './depthwise_convolution';
import {mendDot} from './dot';
import {mendDtypes} from './dtypes';
import {mendFreezing} from './freezing';
import {mendGlobalPooling} from './global_pooling';
import {mendGraphExecution} from './graph_execution';
import {addGroups} from './grouped_convolutions';
import {mendGru} from './gru';
import {mendInitialStates} from './initial_states';
import {mendInitializers} from './initializers';
import {mendInputLayer} from './input_layer';
import {readKeras3Graphs} from './keras3_graphs';
import {readKerasVersions} from './keras_files';
import {mendLayerNormalization} from './layer_normalization';
import {mendMasks} from './masks';
import {mendMerging} from './merging';
import {mendModelDisposal} from './model_disposal';
import {mendNoise} from './noise';
import {interceptConstruction} from './options';
import {mendOutputShapes} from './output_shapes';
import {mendPooling1d} from './pooling1d';
import {mendRectifiers} from './rectifiers';
import {mendRecurrentDropout} from './recurrent_dropout';
import {mendRecurrentStates} from './recurrent_states';
import {mendRecurrentSteps} from './recurrent_steps';
import {mendResizing} from './resizing';
import {mendSeparableConvolution} from './separable_convolution';
import {mendSoftmax} from './softmax';
import {mendStackedCells} from './stacked_cells';
import {mendTimeDistributed} from './time_distributed';
import {mendTransposedConvolutions} from './transposed_convolutions';
import {refuseUnbuiltOptions} from './unbuilt_options';
import {mendWeightNames} from './weight_names';

export {readingKeras} from './keras_files';

/** A second call does nothing, even from another copy of the package. */
export function mendLayers(): void {
  if (!isUnpatched('layers')) return;
  const everyClass = interceptConstruction();
  refuseUnbuiltOptions(everyClass);
  readKerasVersions();
  mendDtypes();
  mendInputLayer();
  mendWeightNames();
  mendMasks();
  mendGraphExecution();
  mendModelDisposal();
  mendFreezing();
  mendInitializers();
  mendActivations();
  mendRectifiers();
  mendSoftmax();
  addGroups();
  mendConv1d();
  mendTransposedConvolutions();
  mendDepthwiseConvolution();
  mendSeparableConvolution();
  mendPooling1d();
  mendGlobalPooling();
  mendOutputShapes();
  mendResizing();
  mendCategoryEncoding();
  mendNoise();
  mendBatchNormalization();
  mendLayerNormalization();
  mendMerging();
  mendDot();
  mendRecurrentSteps();
  mendRecurrentStates();
  mendInitialStates();
  mendGru();
  // This wraps the methods that those above replace.
  mendRecurrentDropout();
  mendStackedCells();
  mendBidirectional();
  mendTimeDistributed();
  refuseActivityRegularizers(everyClass);
  // Last, since the rules above read a layer's calls as Keras wrote them.
  readKeras3Graphs();
}
