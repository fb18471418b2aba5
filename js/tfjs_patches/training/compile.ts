// `compile` ignores `lossWeights`, `weightedMetrics` and the metrics of an output that it doesn't
// have, and an output without a loss breaks `fit`.
import * as tf from '@tensorflow/tfjs';
import {adamw} from '../optimizers/adamw';
import {cosineProximity, formulaName, formulaNamed, lossName} from './formulas';
import {type Formula, layersModel, type Model, perOutput, replaceMethods} from './internals';
import {meanOf, type Measure, MEASURES} from './measures';

type Given = string | Formula;

export interface CompileArgs extends tf.ModelCompileArgs {
  lossWeights?: unknown;
  weightedMetrics?: unknown;
  targetTensors?: unknown;
}

/** An output that has a loss, and so a target. */
export interface Goal {
  output: number;
  loss: Formula;
  lossWeight: number;
  isSparse: boolean;
  metrics: {name: string; measure: Measure; isWeighted: boolean}[];
}

const compiled = new WeakMap<Model, {goals: Goal[]; args: CompileArgs}>();

export function compilationOf(model: Model): {goals: Goal[]; args: CompileArgs} {
  const compilation = compiled.get(model.model ?? model);
  if (compilation) return compilation;
  throw new Error('You must compile a model before training/testing. Use LayersModel.compile().');
}

const isGiven = (value: unknown) => typeof value === 'string' || typeof value === 'function';
const isFlatList = (value: unknown) => Array.isArray(value) && !value.some(Array.isArray);

/** The name of a metric of tfjs's, whether it is given as that or as its function. */
export function knownName(metric: Given): string | undefined {
  if (typeof metric === 'string') return metric;
  return Object.entries(tf.metrics).find(([, each]) => each === metric)?.[0];
}

function findMetric(metric: Given, loss: string | undefined, shape: tf.Shape): [string, Measure] {
  if (!isGiven(metric)) throw new Error(`Unknown metric ${JSON.stringify(metric)}`);
  const name = knownName(metric);
  if (name === undefined) return [(metric as Formula).name, meanOf(metric as Formula)];
  let kind: 'binary' | 'categorical' | 'sparseCategorical' = 'categorical';
  if (loss === 'sparseCategoricalCrossentropy') kind = 'sparseCategorical';
  if (loss === 'binaryCrossentropy' || shape.at(-1) === 1) kind = 'binary';
  if (['accuracy', 'acc'].includes(name)) return ['acc', meanOf(formulaNamed(`${kind}Accuracy`))];
  if (['crossentropy', 'ce'].includes(name))
    return ['ce', meanOf(formulaNamed(`${kind}Crossentropy`))];
  const formula = formulaName(name);
  const measure = formula ? meanOf(formulaNamed(formula)) : MEASURES.get(name);
  if (measure) return [name, measure];
  throw new Error(`Unknown metric ${name}`);
}

function readGoals(model: Model, args: CompileArgs): Goal[] {
  const names = model.outputNames;
  if (args.loss == null) throw new Error('compile needs a loss');
  if (args.targetTensors != null) throw new Error('compile does not support targetTensors');
  const lossWeights = perOutput<number>('lossWeights', args.lossWeights, names, Number.isFinite);
  const [plain = [], weighted = []] = (['metrics', 'weightedMetrics'] as const).map((option) =>
    perOutput<Given | Given[]>(option, args[option], names, (x) => isGiven(x) || isFlatList(x)),
  );
  return perOutput<Given>('loss', args.loss, names, isGiven).flatMap((loss, output) => {
    if (loss === undefined) return [];
    if (!isGiven(loss)) throw new Error(`Unknown loss ${JSON.stringify(loss)}`);
    const lossWeight = lossWeights[output] ?? 1;
    if (!Number.isFinite(lossWeight))
      throw new Error(`lossWeights has ${lossWeight}, not a number`);
    const known = typeof loss === 'string' ? lossName(loss) : undefined;
    const find = (given: Given | Given[] = []) =>
      [given]
        .flat()
        .map((x) => findMetric(x, known ?? knownName(loss), model.outputs[output]?.shape ?? []));
    const metrics = find(plain[output]).map(([name, measure]) => ({
      name,
      measure,
      isWeighted: false,
    }));
    for (const [name, measure] of find(weighted[output])) {
      const isTaken = metrics.some((metric) => metric.name === name);
      metrics.push({name: isTaken ? `weighted_${name}` : name, measure, isWeighted: true});
    }
    const isSparse = known === 'sparseCategoricalCrossentropy';
    return {
      output,
      loss: known ? formulaNamed(known) : (loss as Formula),
      lossWeight,
      isSparse,
      metrics,
    };
  });
}

function namesOfLogs({outputNames}: Model, goals: Goal[]): string[] {
  const prefix = ({output}: Goal) => (outputNames.length > 1 ? `${outputNames[output]}_` : '');
  const losses = outputNames.length > 1 ? goals.map((goal) => `${prefix(goal)}loss`) : [];
  const metrics = goals.flatMap((goal) => goal.metrics.map(({name}) => prefix(goal) + name));
  return ['loss', ...losses, ...metrics];
}

export function mendCompile(): void {
  Object.assign(tf.metrics, {cosineProximity});
  for (const [name, measure] of MEASURES) {
    const metric: Formula = (y, p) => tf.tidy(() => measure.read(y, p).value);
    Object.assign(tf.metrics, {[name]: Object.defineProperty(metric, 'name', {value: name})});
  }

  const compile = Reflect.get(layersModel, 'compile');
  replaceMethods(layersModel, {
    compile(args: CompileArgs) {
      const goals = readGoals(this, args);
      // By these two names tfjs knows what shapes of targets to expect.
      const given = perOutput<Given>('loss', args.loss, this.outputNames, isGiven);
      const loss = given.map((x) =>
        /^(sparseC|c)ategoricalCrossentropy$/.test(String(x)) ? x : 'hinge',
      );
      const isAdamW = args.optimizer === 'adamw' || args.optimizer === 'AdamW';
      compile.call(this, {optimizer: isAdamW ? adamw() : args.optimizer, loss: loss as string[]});
      const fed = <T>(list: T[]) => goals.map(({output}) => list[output] as T);
      Object.assign(this, {
        loss: args.loss,
        lossFunctions: goals.map((goal) => goal.loss),
        metrics: args.metrics,
        metricsNames: namesOfLogs(this, goals),
        feedOutputNames: fed(this.feedOutputNames),
        feedOutputShapes: fed(this.feedOutputShapes),
        feedLossFns: fed(this.feedLossFns),
      });
      compiled.set(this, {goals, args: {...args}});
    },
  });
}
