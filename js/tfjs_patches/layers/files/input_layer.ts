// tfjs doesn't know Keras 3's name for the shape of a model's input.
import {acceptOptions, beforeConstruction} from '../options';

export function mendInputLayer(): void {
  acceptOptions('InputLayer', 'batchShape');
  beforeConstruction('InputLayer', (options) => (options.batchInputShape ??= options.batchShape));
}
