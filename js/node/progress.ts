// What `fit` and `fitDataset` print.
import {CustomCallback, type Logs, nextFrame} from '@tensorflow/tfjs';

const REDRAW_MS = 50;
const BAR_WIDTH = 24;
/** Goes to the start of the line, and erases it. */
const ERASE = '\r\x1b[K';

/** Two decimals, or three digits of a fraction. */
function brief(value: number): string {
  const magnitude = Math.abs(value);
  if (magnitude > 1 || magnitude === 0) return value.toFixed(2);
  return magnitude < 0.01 ? value.toExponential(2) : value.toPrecision(3);
}

export function describe(logs: Logs): string {
  const names = Object.keys(logs).filter((name) => name !== 'batch' && name !== 'size');
  return names
    .sort()
    .map((name) => `${name}=${brief(logs[name] as number)} `)
    .join('');
}

/** A bar and the time that is left, or only a count if nobody knows how many batches there are. */
function progress(done: number, total: number | undefined, elapsedMs: number): string {
  if (total === undefined) return `batch ${done}`;
  const bar = '>'.padStart(Math.ceil((BAR_WIDTH * done) / total), '=').padEnd(BAR_WIDTH, '-');
  const secondsLeft = ((elapsedMs / done) * (total - done)) / 1000;
  return `eta=${secondsLeft.toFixed(1)} ${bar} ${done}/${total}`;
}

/**
 * Prints two lines for each epoch, in tfjs-node's format. Between them, at `verbose: 1`, it keeps a
 * bar on the standard error if that is a terminal.
 */
export class ProgbarLogger extends CustomCallback {
  #epochStart = 0;
  #batches = 0;
  /** When the bar was drawn, if it is on the screen. */
  #drawnAt: number | undefined;

  constructor() {
    // `CustomCallback` turns the logs' tensors into numbers.
    super({
      onEpochBegin: (epoch) => this.#begin(epoch),
      onBatchEnd: (_, logs = {}) => this.#advance(logs),
      onEpochEnd: (_, logs = {}) => this.#finish(logs),
    });
  }

  /** `fit` knows its samples. `fitDataset` knows at most its steps. */
  get #plan() {
    return this.params as Record<'epochs' | 'verbose' | 'batchSize', number> &
      Record<'samples' | 'steps', number | null>;
  }

  #begin(epoch: number): void {
    console.log(`Epoch ${epoch + 1} / ${this.#plan.epochs}`);
    this.#epochStart = performance.now();
    this.#batches = 0;
  }

  async #advance(logs: Logs): Promise<void> {
    const {verbose, samples, steps, batchSize} = this.#plan;
    const now = performance.now();
    this.#batches++;
    if (verbose < 2 && process.stderr.isTTY && now - (this.#drawnAt ?? -Infinity) >= REDRAW_MS) {
      const total = samples ? Math.ceil(samples / batchSize) : steps || undefined;
      const line = `${progress(this.#batches, total, now - this.#epochStart)} ${describe(logs)}`;
      // A line that wraps could not be erased. A terminal of unknown width gives 0.
      process.stderr.write(ERASE + line.slice(0, (process.stderr.columns || 80) - 1));
      this.#drawnAt = now;
    }
    // Timers, signals and sockets get their turn between batches.
    await nextFrame();
  }

  #finish(logs: Logs): void {
    if (this.#drawnAt !== undefined) process.stderr.write(ERASE);
    this.#drawnAt = undefined;
    const ms = performance.now() - this.#epochStart;
    const microseconds = (1000 * ms) / (this.#plan.samples || this.#batches || 1);
    console.log(`${ms.toFixed(0)}ms ${microseconds.toFixed(0)}us/step - ${describe(logs)}`);
  }
}
