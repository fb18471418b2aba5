// Changes to the memory that tfjs takes to save and load a model.
import {leavePlaceholdersUnstored} from './placeholders';
import {refuseRepeatedShards} from './repeated_shards';
import {saveWithoutCopies} from './weight_copies';

export function patchSaving(): void {
  saveWithoutCopies();
  leavePlaceholdersUnstored();
  refuseRepeatedShards();
}
