// The parts of tfjs-converter that it doesn't declare.
import type {io, NamedTensorMap, Tensor} from '@tensorflow/tfjs-core';

export interface Graph {
  nodes: Record<string, {op: string; category?: string}>;
  functions?: Record<string, Graph>;
}

/** What a GraphModel needs of its executor. */
export interface Executor {
  readonly inputs: unknown[];
  readonly outputs: unknown[];
  readonly inputNodes: string[];
  readonly outputNodes: string[];
  readonly weightMap: Record<string, Tensor[]>;
  execute(inputs: NamedTensorMap, outputs: string[]): Tensor[];
  executeAsync(inputs: NamedTensorMap, outputs: string[]): Promise<Tensor[]>;
  getIntermediateTensors(): unknown;
  disposeIntermediateTensors(): void;
  dispose(): void;
}

/** tfjs's own. */
export interface GraphExecutor extends Executor {
  graph: Graph;
  mapInputs(inputs: NamedTensorMap): NamedTensorMap;
  mapOutputs(outputs: string[]): string[];
  checkInputs(inputs: NamedTensorMap): void;
  checkInputShapeAndType(inputs: NamedTensorMap): void;
  checkOutputs(outputs: string[]): void;
}

export interface GraphModel {
  modelUrl: string | io.IOHandler;
  loadOptions: io.LoadOptions;
  artifacts: io.ModelArtifacts;
  signature?: {inputs?: Record<string, {name: string; resourceId?: number}>};
  executor?: Executor;
  load(): unknown;
  save(...args: unknown[]): Promise<unknown>;
  execute(...args: unknown[]): unknown;
  executeAsync(...args: unknown[]): unknown;
}
