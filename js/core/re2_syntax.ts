// tfjs-node's `staticRegexReplace` took RE2's syntax, and the kernel takes JavaScript's. What only
// RE2 would write is put into JavaScript's terms, and a character is never taken in halves.

/** TensorFlow writes a group as `\1`, where JavaScript has `$1`. */
export function rewriteInJavaScript(rewrite: string): string {
  if (!/\\[\d\\]/.test(rewrite)) return rewrite;
  const fixed: Record<string, string> = {'$': '$$', '\\\\': '\\', '\\0': '$&'};
  return rewrite.replace(/\$|\\[\d\\]/g, (found) => fixed[found] ?? `$0${found.slice(1)}`);
}

const NAMED_SETS: Record<string, string> = {
  alnum: '0-9A-Za-z', alpha: 'A-Za-z', ascii: '\\0-\\x7f', blank: '\\t ', cntrl: '\\0-\\x1f\\x7f',
  digit: '0-9', graph: '!-~', lower: 'a-z', print: ' -~', punct: '!-\\/:-@\\[-`{-~', space: '\\t-\\r ',
  upper: 'A-Z', word: '\\w', xdigit: '0-9A-Fa-f',
};

const ESCAPE = /\\[pPx]\{\^?\w+\}|\\[pP]\w|\\x\w\w|\\./su.source;
const NAMED_SET = /\[:\w+:\]/.source;
/** A group's name, a set in brackets, an escape, or any other character. */
const PART = new RegExp(`\\(\\?P?<\\w+>|\\[(?:${NAMED_SET}|${ESCAPE}|[^\\]])+\\]|${ESCAPE}|.`, 'gsu');
const MEMBER = new RegExp(`${NAMED_SET}|${ESCAPE}`, 'gsu');

const isOnlyInRe2 = (member: string) => /^(\[:|\\[pP]|\\x\{)/.test(member);

/** For a `RegExp` with the flag `u`, which allows few escapes. */
function memberInUnicodeMode(member: string): string {
  const [, letter = '', negation, name = ''] = /^\\([pPx])\{?(\^?)(\w+)/.exec(member) ?? [];
  if (letter === 'x') return `\\u{${name}}`;
  if (letter !== '') {
    const isCategory = /^([A-Z][a-z]?|Any)$/.test(name) && name !== 'Yi';
    return `\\${(letter === 'P') !== (negation === '^') ? 'P' : 'p'}{${isCategory ? '' : 'Script='}${name}}`;
  }
  if (member.startsWith('[')) return NAMED_SETS[member.slice(2, -2)] ?? member;
  return /\\[^\da-z]/i.test(member) ? `\\u{${member.codePointAt(1)?.toString(16)}}` : member;
}

function charactersFrom(first: number, end: number): string {
  return Array.from({length: end - first}, (_, i) => String.fromCodePoint(first + i)).join('');
}

let unpaired: string[] | undefined;

/** Every character of one code unit in order, in texts that part at the surrogates. */
function unpairedCharacters(): string[] {
  return (unpaired ??= [charactersFrom(0, 0xd800), charactersFrom(0xe000, 0x10000)]);
}

/** A pattern for the characters from the first of `run` to its last. They may be surrogate pairs. */
function rangeOf(run: string): string {
  const unit = (code: number) => `\\u${code.toString(16).padStart(4, '0')}`;
  const span = (low: number, high: number) => `[${unit(low)}-${unit(high)}]`;
  const [a = 0, b = 0, y = 0, z = 0] = [0, 1, -2, -1].map((i) => run.at(i)?.charCodeAt(0));
  if (a < 0xd800 || a > 0xdbff) return span(a, z);
  if (a === y) return unit(a) + span(b, z);
  const between = y - a > 1 ? `${span(a + 1, y - 1)}${span(0xdc00, 0xdfff)}|` : '';
  return `${unit(a)}${span(b, 0xdfff)}|${between}${unit(y)}${span(0xdc00, z)}`;
}

const HAS_PAIR = /[\u{10000}-\u{10ffff}]/u;

const ANY_PAIR = '[\\ud800-\\udbff][\\udc00-\\udfff]';

function rangesIn(texts: string[], runs: RegExp): string[] {
  return texts.flatMap((text) => text.match(runs) ?? []).map(rangeOf);
}

/** In RE2, a part such as `.` or `[^a]` takes the whole of an emoji, and never one of its surrogates. */
function takingPairs(part: string): string {
  const isSet = /^(\.|\\[DSW]|\[.+)$/s.test(part);
  if (!isSet || !new RegExp(part).test('\ud800')) return part;
  return `(?:${[ANY_PAIR, ...rangesIn(unpairedCharacters(), new RegExp(`${part}+`, 'g'))].join('|')})`;
}

function translate(pattern: string): string {
  const [opening = '', flags = ''] = /^\(\?([is]+)\)/.exec(pattern) ?? [];
  let characters: string[] | undefined;
  return pattern.slice(opening.length).replace(PART, (part) => {
    if (part.startsWith('(')) return part.replace('?P', '?');
    if (part === '\\A' || part === '\\z') return part === '\\A' ? '^' : '$';
    const hangsOnFlags = flags !== '' && /^([[.\p{L}]|\\x)/u.test(part);
    if (!hangsOnFlags && !part.match(MEMBER)?.some(isOnlyInRe2)) {
      // A pattern with `\u` is JavaScript's, and may be written for surrogates.
      if (pattern.includes('\\u')) return part;
      if (!HAS_PAIR.test(part)) return takingPairs(part);
      if (!part.startsWith('[')) return `(?:${part})`;
    }
    // JavaScript's own engine says which characters it stands for.
    const runs = new RegExp(`${part.replace(MEMBER, memberInUnicodeMode)}{1,65536}`, `gu${flags}`);
    characters ??= [...unpairedCharacters(), charactersFrom(0x10000, 0x110000)];
    return `(?:${rangesIn(characters, runs).join('|') || '[]'})`;
  });
}

/** Spelling out a set takes many milliseconds, and a program has few patterns. */
const translated = new Map<string, string>();
const MOST_TRANSLATED = 32;

export function patternInJavaScript(pattern: string): string {
  if (translated.size > MOST_TRANSLATED) translated.clear();
  const result = translated.get(pattern) ?? translate(pattern);
  translated.set(pattern, result);
  return result;
}
