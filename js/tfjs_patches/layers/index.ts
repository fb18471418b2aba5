// The repairs to tfjs's layers, cells, activations and initializers.
import {isUnpatched} from '../once';
import {registry} from '../registry';
import {addMultiHeadAttention} from './attention';
import {mendActivations} from './basic/activations';
import {mendBatchNormalization} from './basic/batch_normalization';
import {mendCategoryEncoding} from './basic/category_encoding';
import {mendDot} from './basic/dot';
import {mendInitializers} from './basic/initializers';
import {mendLayerNormalization} from './basic/layer_normalization';
import {mendMerging} from './basic/merging';
import {mendNoise} from './basic/noise';
import {mendOrthogonal} from './basic/orthogonal';
import {mendRectifiers} from './basic/rectifiers';
import {mendSoftmax} from './basic/softmax';
import {mendDtypes} from './files/dtypes';
import {mendInputLayer} from './files/input_layer';
import {readKeras3Graphs} from './files/keras3_graphs';
import {readKerasVersions} from './files/keras_files';
import {keepToWeightBudget} from './files/weight_budget';
import {mendWeightNames} from './files/weight_names';
import {addActivityRegularizers} from './models/activity_regularizers';
import {mendFreezing} from './models/freezing';
import {mendGraphExecution} from './models/graph_execution';
import {mendMasks} from './models/masks';
import {mendModelDisposal} from './models/model_disposal';
import {interceptConstruction} from './options';
import {mendBidirectional} from './recurrent/bidirectional';
import {mendGru} from './recurrent/gru';
import {mendInitialStates} from './recurrent/initial_states';
import {mendRecurrentDropout} from './recurrent/recurrent_dropout';
import {mendRecurrentStates} from './recurrent/recurrent_states';
import {mendRecurrentSteps} from './recurrent/recurrent_steps';
import {mendStackedCells} from './recurrent/stacked_cells';
import {mendTimeDistributed} from './recurrent/time_distributed';
import {mendConv1d} from './spatial/conv1d';
import {mendDepthwiseConvolution} from './spatial/depthwise_convolution';
import {mendGlobalPooling} from './spatial/global_pooling';
import {addGroups} from './spatial/grouped_convolutions';
import {mendOutputShapes} from './spatial/output_shapes';
import {mendPooling1d} from './spatial/pooling1d';
import {mendResizing} from './spatial/resizing';
import {mendSeparableConvolution} from './spatial/separable_convolution';
import {mendTransposedConvolutions} from './spatial/transposed_convolutions';
import {refuseUnbuiltOptions} from './unbuilt_options';

export {readingKeras} from './files/keras_files';

/** A second call does nothing, even from another copy of the package. */
export function patchLayers(): void {
  if (!isUnpatched('layers')) return;
  // Many programs have a class of this name, and their files need it.
  const usersAttention = registry.MultiHeadAttention;
  addMultiHeadAttention();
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
  mendOrthogonal();
  mendInitializers();
  keepToWeightBudget();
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
  addActivityRegularizers(everyClass);
  // Last, since the rules above read a layer's calls as Keras wrote them.
  readKeras3Graphs();
  if (usersAttention) registry.MultiHeadAttention = usersAttention;
}
