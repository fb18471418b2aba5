// Stands in for tfjs-node's native binding, and sends each op to Python's TensorFlow.
import {execFileSync, spawn} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import {fileURLToPath} from 'node:url';

/** As TensorFlow's C interface numbers them. */
const DTYPES = {TF_FLOAT: 1, TF_INT32: 3, TF_UINT8: 4, TF_STRING: 7, TF_COMPLEX64: 8, TF_INT64: 9, TF_BOOL: 10};
const KINDS = {TF_ATTR_STRING: 0, TF_ATTR_INT: 1, TF_ATTR_FLOAT: 2, TF_ATTR_BOOL: 3, TF_ATTR_TYPE: 4};
const ARRAYS = {
  [DTYPES.TF_FLOAT]: Float32Array,
  [DTYPES.TF_COMPLEX64]: Float32Array,
  [DTYPES.TF_INT32]: Int32Array,
  [DTYPES.TF_BOOL]: Uint8Array,
};

/** A function that asks Python and waits. The pipes are named, since only those can be read so. */
function startPython() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'weft-binding-'));
  const pipes = ['requests', 'replies'].map((name) => path.join(folder, name));
  execFileSync('mkfifo', pipes);
  const script = fileURLToPath(new URL('run_ops.py', import.meta.url));
  // The shell opens the pipes, so that they close even if Python fails to start.
  const command = 'exec python -B "$0" < "$1" > "$2"';
  spawn('sh', ['-c', command, script, ...pipes], {stdio: 'inherit'}).unref();
  const [requests, replies] = [fs.openSync(pipes[0], 'w'), fs.openSync(pipes[1], 'r')];
  fs.rmSync(folder, {recursive: true});
  const chunk = Buffer.alloc(1 << 16);
  return (request) => {
    fs.writeFileSync(requests, `${JSON.stringify(request)}\n`);
    let line = '';
    while (!line.endsWith('\n')) {
      const length = fs.readSync(replies, chunk);
      if (length === 0) {
        console.error(`Python ended at ${JSON.stringify(request)}`);
        process.exit(1);
      }
      line += chunk.toString('latin1', 0, length);
    }
    return JSON.parse(line);
  };
}

/** The real binding truncates a number for an integer, and converts nothing else. */
function attribute({name, type, value}) {
  const wanted = {[KINDS.TF_ATTR_STRING]: 'string', [KINDS.TF_ATTR_BOOL]: 'boolean'}[type] ?? 'number';
  const isFloat = type === KINDS.TF_ATTR_FLOAT;
  const convert = (item) => {
    if (typeof item !== wanted) throw new Error(`Attribute '${name}' must be a ${wanted}`);
    if (isFloat) return String(item); // JSON has no infinity.
    return wanted === 'number' ? item | 0 : item;
  };
  return {name, isFloat, value: Array.isArray(value) ? value.map(convert) : convert(value)};
}

const toBase64 = ({buffer, byteOffset, byteLength}) =>
  Buffer.from(buffer, byteOffset, byteLength).toString('base64');
const fromBase64 = (text) => new Uint8Array(Buffer.from(text, 'base64'));

export function makeBinding() {
  const ask = startPython();
  const tensors = new Map();
  let lastId = 0;
  const keep = (tensor) => {
    tensors.set(++lastId, tensor);
    return lastId;
  };
  return {
    ...DTYPES,
    ...KINDS,
    isUsingGpuDevice: () => false,
    deleteTensor: (id) => tensors.delete(id),
    createTensor(shape, dtype, values) {
      const data = dtype === DTYPES.TF_STRING ? values.map(toBase64) : toBase64(values);
      return keep({shape, dtype, data});
    },
    tensorDataSync(id) {
      const {dtype, data} = tensors.get(id);
      return dtype === DTYPES.TF_STRING ? data.map(fromBase64) : new ARRAYS[dtype](fromBase64(data).buffer);
    },
    executeOp(op, attrs, ids, count) {
      const inputs = ids.map((id) => tensors.get(id));
      const {outputs, error} = ask({op, attrs: attrs.map(attribute), inputs, count});
      if (error !== undefined) throw new Error(error);
      return outputs.map((tensor) => ({id: keep(tensor), shape: tensor.shape, dtype: tensor.dtype}));
    },
  };
}
