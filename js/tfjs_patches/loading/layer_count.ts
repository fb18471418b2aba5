// tfjs's work on a file grows with the square of a graph's layers, and doubles at each level where
// an inner model is called twice. So a file of a few kilobytes can keep it busy for years.
import {isRecord, replaceFromConfig} from '../registry';

/** The largest published models have about a thousand layers. */
const MOST_IN_A_GRAPH = 10_000;
const MOST_IN_ALL = 100_000;

/** How many calls of layers one run makes. */
function countCalls(className: unknown, config: unknown): number {
  const parts = isRecord(config) ? [config.layers, config.layer].flat() : [config].flat();
  let [direct, total] = [0, 1];
  for (const part of parts.filter(isRecord)) {
    const calls = Math.max(Array.isArray(part.inboundNodes) ? part.inboundNodes.length : 0, 1);
    direct += calls;
    total +=
      calls * countCalls(part.className, part.config) * (className === 'Bidirectional' ? 2 : 1);
  }
  if (direct > MOST_IN_A_GRAPH || total > MOST_IN_ALL) {
    throw new Error(
      `The model calls too many layers: the limit is ${MOST_IN_A_GRAPH} in one graph, and ` +
        `${MOST_IN_ALL} with those of inner models`,
    );
  }
  return total;
}

export function limitLayerCount(): void {
  for (const name of ['Model', 'Functional', 'Sequential', 'Bidirectional']) {
    replaceFromConfig(name, (fromConfig) => (type, config, ...rest) => {
      countCalls(name, config);
      return fromConfig(type, config, ...rest);
    });
  }
}
