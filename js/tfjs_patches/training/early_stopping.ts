// tfjs's `EarlyStopping` throws for `restoreBestWeights` and ignores `startFromEpoch`. It wants
// `precision`, `recall` and `binaryAccuracy` to fall, and may stop after the very first epoch.
import * as tf from '@tensorflow/tfjs';
import {layersPackage} from '../layers_package';

interface EarlyStoppingArgs extends tf.EarlyStoppingCallbackArgs {
  /** The epochs before this one, counted from 0, are not judged. */
  startFromEpoch?: number;
}

type Logs = Record<string, number | tf.Scalar | undefined>;

const shouldRise = (metric: string) =>
  /acc|precision|recall|r2Score|similarity|auc/i.test(metric) &&
  !/(loss|error|entropy|_ce|mae|mse|mape)$/i.test(metric);

class EarlyStopping extends tf.EarlyStopping {
  readonly #args: EarlyStoppingArgs;
  /** 1 if more is better, and else -1. */
  readonly #sign: number;
  /** Not tensors, which a `fit` that throws would leave behind. */
  #bestWeights = new Map<tf.LayerVariable, tf.TypedArray>();

  constructor(args?: EarlyStoppingArgs) {
    super({...args, restoreBestWeights: false});
    this.#args = {...args};
    this.#sign = (this.mode === 'auto' ? shouldRise(this.monitor) : this.mode === 'max') ? 1 : -1;
  }

  #beats(score: number, other: number): boolean {
    return this.#sign * (score - other) > Math.abs(this.minDelta);
  }

  override async onTrainBegin(logs?: tf.Logs): Promise<void> {
    await super.onTrainBegin(logs);
    this['best'] = -this.#sign * Infinity;
    this.#bestWeights.clear();
  }

  override async onEpochEnd(epoch: number, logs?: tf.Logs): Promise<void> {
    const logged = (this['getMonitorValue'] as (logs?: Logs) => Logs[string]).call(this, logs);
    if (logged == null || epoch < (this.#args.startFromEpoch ?? 0)) return;
    const score = typeof logged === 'number' ? logged : await logged.array();
    const isBest = this.#beats(score, this['best'] as number);
    if (this.#args.restoreBestWeights && (isBest || this.#bestWeights.size === 0)) {
      for (const weight of this.model.weights)
        this.#bestWeights.set(weight, await weight.read().data());
    }
    const clearsBaseline = this.baseline == null || this.#beats(score, this.baseline);
    const wait = isBest && clearsBaseline ? 0 : (this['wait'] as number) + 1;
    this['wait'] = wait;
    if (isBest) {
      this['best'] = score;
    } else if (wait >= this.patience && epoch > 0) {
      this['stoppedEpoch'] = epoch;
      this.model.stopTraining = true;
    }
  }

  override async onTrainEnd(logs?: tf.Logs): Promise<void> {
    await super.onTrainEnd(logs);
    for (const [weight, values] of this.#bestWeights) {
      tf.tidy(() => void weight.write(tf.tensor(values, weight.read().shape, weight.dtype)));
    }
    this.#bestWeights.clear();
  }
}

export function mendEarlyStopping(): void {
  layersPackage.EarlyStopping = EarlyStopping;
  tf.callbacks.earlyStopping = (args) => new EarlyStopping(args);
}
