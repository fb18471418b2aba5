// The workloads in tfjs, for any of its backends, under Node or in a page.
import {medianMs} from '../harness/measure.mjs';

function programsIn(tf, {op, axes}) {
  const mse = (a, b) => tf.mean(tf.squaredDifference(a, b));
  return {
    sqdiff: (a, b) => [tf.squaredDifference(a, b)],
    sub: (a, b) => [tf.sub(a, b)],
    mse: (a, b) => [mse(a, b)],
    distance: (a, b) => [tf.sum(tf.squaredDifference(a, b), -1)],
    normalize: (a, b, c) => [a.div(255).sub(b).div(c)],
    gelu: (a) => [a.mul(0.5).mul(a.mul(0.044715).mul(a).mul(a).add(a).mul(0.7978846).tanh().add(1))],
    adam: (a, b, c, d) => {
      const m = c.mul(0.9).add(b.mul(0.1));
      const v = d.mul(0.999).add(b.mul(0.001).mul(b));
      return [a.sub(m.mul(0.001).div(v.sqrt().add(1e-7))), m, v];
    },
    // tfjs's gradient of squaredDifference throws under broadcasting.
    mse_grad: (a, b) => tf.grads((x, y) => x.sub(y).square().mean())([a, b]),
    reduce: (a) => [tf[op](a, op === 'argMax' ? axes[0] : axes)],
  };
}

/** `finish(results)` must wait until they are computed. */
export async function timeWorkload(tf, workload, finish) {
  const {shapes, dtype = 'float32'} = workload;
  const [low, high] = dtype === 'int32' ? [0, 1000] : [0.5, 1.5];
  const inputs = shapes.map((shape) => tf.randomUniform(shape, low, high, dtype));
  const program = programsIn(tf, workload)[workload.program];
  try {
    return await medianMs(() => tf.tidy(() => void finish(program(...inputs))));
  } finally {
    tf.dispose(inputs);
  }
}
