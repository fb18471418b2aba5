// The options of Keras's that tfjs ignores and that nothing here builds, and values that it misreads.
import {acceptOptions, limitOption, refuseOptions} from './options';

const POOLING = ['1D', '2D', '3D']
  .map((rank) => `MaxPooling${rank} AveragePooling${rank}`)
  .join(' ');

export function refuseUnbuiltOptions(everyClass: string): void {
  refuseOptions(everyClass, {loraRank: 0, quantizationConfig: null});
  refuseOptions('InputLayer', {ragged: false, optional: false});
  refuseOptions('Embedding CategoryEncoding', {sparse: false});
  refuseOptions('Conv2DTranspose Conv3DTranspose DepthwiseConv2D SeparableConv2D', {groups: 1});
  refuseOptions('RNN SimpleRNN GRU LSTM ConvLSTM2D', {timeMajor: false});
  refuseOptions('BatchNormalization', {renorm: false, virtualBatchSize: null, adjustment: null});
  refuseOptions('LayerNormalization', {rmsScaling: false});
  refuseOptions('Resizing', {padToAspectRatio: false, antialias: false});
  refuseOptions('SpatialDropout1D', {noiseShape: null});

  // These matter only beside an option that is refused, or choose among equal ways to compute.
  acceptOptions('BatchNormalization', 'renormClipping renormMomentum synchronized');
  acceptOptions('Resizing', 'fillMode fillValue');
  acceptOptions('RNN SimpleRNN GRU LSTM', 'implementation useCudnn enableCachingDevice');

  limitOption(everyClass, 'dataFormat', ['channelsLast', 'channelsFirst']);
  limitOption(`Conv2D Conv3D DepthwiseConv2D ConvLSTM2D ${POOLING}`, 'padding', ['valid', 'same']);
  limitOption('CategoryEncoding', 'outputMode', ['multiHot', 'oneHot', 'count']);
}
