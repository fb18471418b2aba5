// What the JavaScript runners share, under Node or in a page. measure.h describes each function.

export function noise(shape, seed) {
  return new Float32Array(shape.reduce((a, b) => a * b)).map((_, index) => {
    const i = index + seed * 1000003;
    return (Math.imul(Math.imul(i, i), 2654435761) >>> 8) / 2 ** 24 - 0.5;
  });
}

export function sampleOf(values) {
  const length = Math.min(values.length, 499);
  return Array.from({length}, (_, i) => values[Math.floor((i * (values.length - 1)) / Math.max(length - 1, 1))]);
}

export function median(values) {
  return [...values].sort((x, y) => x - y)[values.length >> 1];
}

/** `run` may be async. Three samples are enough, since tfjs may take seconds for each. */
export async function medianMs(run, {ms, samples} = {ms: 250, samples: 3}) {
  const since = (start) => performance.now() - start;
  // Only a promise is awaited, or the smallest workloads would time the `await`.
  const repeat = async (count) => {
    for (let i = 0; i < count; i++) {
      const result = run();
      if (result instanceof Promise) await result;
    }
  };
  await repeat(1);
  let warmups = 0;
  for (const start = performance.now(); since(start) < ms / 5; warmups++) await repeat(1);
  const batch = Math.max(Math.floor(warmups / (2 * ms)), 1);

  const times = [];
  for (const start = performance.now(); since(start) < ms || times.length < samples; ) {
    const before = performance.now();
    await repeat(batch);
    times.push(since(before) / batch);
  }
  return median(times);
}
