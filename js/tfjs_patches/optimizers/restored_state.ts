// Whose the state from `setWeights` is. tfjs hands it out by place, whatever its names say. But names
// can't always be trusted either: tfjs makes them up from counters, which differ from run to run.
import * as tf from '@tensorflow/tfjs-core';
import {layerWeightOf} from './layer_weight';
import {leadingSlots, ownersOf, setOwner} from './owners';
import type {Slot} from './slots';

/** The slots that have no variable yet, by place. */
type Vacancies = Map<number, Slot>;
type Claims = Map<number, tf.Variable>;

const savedName = ({originalName = ''}: Partial<Slot>) => originalName.replace(/\/[^/]*$/, '');
const fits = (slot: Slot, {shape}: tf.Variable) => tf.util.arraysEqual(slot.variable.shape, shape);
const isNumber = (name: string) => /^\d+$/.test(name);
const withoutSuffix = (name: string) => name.replace(/_\d+$/, '');

/** The name of a layer's weight in a file. If the layers aren't patched, only its form shows one. */
function weightName(variable: tf.Variable): string | undefined {
  const guess = /\d\//.test(variable.name) ? withoutSuffix(variable.name) : undefined;
  return layerWeightOf(variable)?.originalName ?? guess;
}

const isMadeUp = (variable: tf.Variable) => isNumber(variable.name) || !!weightName(variable);

function vacanciesOf(optimizer: tf.Optimizer): Vacancies {
  const owners = ownersOf(optimizer);
  return new Map([...leadingSlots(optimizer).entries()].filter(([place]) => !owners[place]));
}

/** A weight's variable gains a suffix, such as `_1`, if the name that it has in a file is taken. */
function byName(vacancies: Vacancies, variables: tf.Variable[]): Claims {
  const named = new Map<string | undefined, tf.Variable>([
    ...variables.map((variable) => [weightName(variable), variable] as const),
    ...variables.map((variable) => [variable.name, variable] as const),
  ]);
  const claims: Claims = new Map();
  for (const [place, slot] of vacancies) {
    const name = savedName(slot);
    const weight = named.get(withoutSuffix(name));
    const variable = named.get(name) ?? (weight && weightName(weight) && weight);
    if (variable) claims.set(place, variable);
  }
  return claims;
}

function byPlace(vacancies: Vacancies, variables: tf.Variable[]): Claims | undefined {
  const entries = [...vacancies].map(([place, slot], i) => [place, variables[i], slot] as const);
  const linesUp =
    entries.length === variables.length && entries.every(([, v, slot]) => v && fits(slot, v));
  return linesUp ? new Map(entries.map(([place, v]) => [place, v as tf.Variable])) : undefined;
}

function grant(optimizer: tf.Optimizer, vacancies: Vacancies, claims: Claims): void {
  for (const [place, variable] of claims) {
    const slot = vacancies.get(place) as Slot;
    if (fits(slot, variable)) continue;
    throw new Error(
      `The optimizer's state for '${savedName(slot)}' has shape [${slot.variable.shape.join()}], ` +
        `but the variable has shape [${variable.shape.join()}]`,
    );
  }
  for (const [place, variable] of claims) setOwner(optimizer, place, variable);
}

/** If all of the state names weights of a model, even frozen ones, it is theirs. */
export function claimForModel(optimizer: tf.Optimizer, weights: () => tf.Variable[]): void {
  const vacancies = vacanciesOf(optimizer);
  if (vacancies.size === 0 || vacancies.size < leadingSlots(optimizer).length) return;
  const claims = byName(vacancies, weights());
  if (new Set(claims.values()).size === vacancies.size) grant(optimizer, vacancies, claims);
}

/** At the first step, if the names don't settle it and the shapes line up, places do, as in tfjs. */
function firstClaims(vacancies: Vacancies, variables: tf.Variable[]): Claims {
  const named = byName(vacancies, variables);
  const placed = byPlace(vacancies, variables);
  if (named.size === vacancies.size) return named;
  if (placed && [...named.values()].every(isMadeUp)) return placed;

  const {registeredVariables} = tf.engine();
  const isAlive = (slot: Slot) => {
    const namesake = registeredVariables[savedName(slot)];
    return namesake !== undefined && fits(slot, namesake);
  };
  const slots = [...vacancies.values()];
  if (slots.every(isAlive)) return named;
  const numbered = new Map([...vacancies].filter(([, slot]) => isNumber(savedName(slot))));
  const unnamed = variables.filter(({name}) => isNumber(name));
  if (named.size > 0 && (numbered.size === 0 || unnamed.length === 0)) return named;
  const rest = numbered.size > 0 ? byPlace(numbered, unnamed) : undefined;
  if (rest) return new Map([...[...named].filter(([place]) => !numbered.has(place)), ...rest]);
  throw new Error(
    `The optimizer's state from setWeights is for the variables ${slots.map(savedName).join(', ')}, ` +
      `but this step has ${variables.map(({name}) => name).join(', ')}. Give them the same ` +
      'names, or step as many, of the same shapes and in the same order.',
  );
}

export function claimForStep(optimizer: tf.Optimizer, variables: tf.Variable[]): void {
  const vacancies = vacanciesOf(optimizer);
  if (vacancies.size === 0) return;
  const isFirst = vacancies.size === leadingSlots(optimizer).length;
  const owners = new Set(ownersOf(optimizer));
  const newcomers = variables.filter((variable) => !owners.has(variable));
  grant(optimizer, vacancies, (isFirst ? firstClaims : byName)(vacancies, newcomers));
}
