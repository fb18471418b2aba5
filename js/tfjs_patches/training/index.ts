// The repairs to how tfjs-layers compiles, trains and evaluates a model.
import {isUnpatched} from '../once';
import {addAdamW} from '../optimizers/adamw';
import {mendCompile} from './compile';
import {allowNoOptions} from './constraint_defaults';
import {applyConstraints} from './constraints';
import {mendEarlyStopping} from './early_stopping';
import {mendEvaluate} from './evaluate';
import {mendFit} from './fit';
import {noteThawedLayers} from './frozen_after_compile';
import {freeOwnOptimizers} from './own_optimizer';
import {mendRegularizers} from './regularizers';
import {freeSavedCounts} from './saved_optimizer';
import {setWeightsAsGiven} from './set_weights';
import {mendTrainingConfig} from './training_config';

export function patchTraining(): void {
  if (!isUnpatched('training')) return;
  addAdamW();
  mendCompile();
  noteThawedLayers();
  freeOwnOptimizers();
  mendEvaluate();
  mendFit();
  mendEarlyStopping();
  mendRegularizers();
  applyConstraints();
  setWeightsAsGiven();
  allowNoOptions();
  mendTrainingConfig();
  freeSavedCounts();
}
