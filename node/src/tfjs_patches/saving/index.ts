// Changes to how tfjs saves a model.
import {saveWithoutCopies} from './weight_copies';

export function patchSaving(): void {
  saveWithoutCopies();
}
