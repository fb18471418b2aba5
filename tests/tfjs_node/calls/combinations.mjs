/** A template's text with every choice from each of its lists: each`f(${[1, 2]})` is f(1) and f(2). */
export function each(texts, ...lists) {
  const extend = (starts, list, i) =>
    starts.flatMap((start) => [list].flat().map((choice) => start + choice + texts[i + 1]));
  return lists.reduce(extend, [texts[0]]);
}

/** The choices in a text, between spaces. */
export const words = ([text]) => text.trim().split(/\s+/);

export const FLAGS = [false, true];

/** The samples of each dtype. */
export const KINDS = words`floats integers bools complexes strings`;
