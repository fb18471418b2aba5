// tfjs takes any `dtype` in a file, and then fails at the first cast or ignores it.
import {refuse} from '../options';
import {isEntry, whenFromKeras} from './keras_files';

export function mendDtypes(): void {
  whenFromKeras(undefined, ({class_name: className, config}) => {
    const dtype = isEntry(config.dtype) ? config.dtype.config.name : config.dtype;
    if (className === '__keras_tensor__' || dtype === undefined || dtype === null) return;
    const name = typeof dtype === 'string' ? dtype : '';
    if (/^(mixed_)?b?float\d+$/.test(name)) config.dtype = 'float32';
    else if (/^u?int\d+$/.test(name)) config.dtype = 'int32';
    else if (!['bool', 'string', 'complex64'].includes(name)) refuse(className, 'dtype', dtype);
  });
}
