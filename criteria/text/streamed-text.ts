/** One character can be written as this many, decomposed. */
const MAX_DECOMPOSITION = 4;

/**
 * Looks for `text` in a stream, in constant memory. Give it each piece; it says whether `text` has come yet. The match is
 * exact, except that é and e with a combining accent are the same.
 */
export function watchFor(text: string): (piece: string) => boolean {
  const wanted = text.normalize();
  let window = '';
  let found = false;
  return (piece) => {
    if (found) return true;
    window = window.slice(-wanted.length * MAX_DECOMPOSITION) + piece;
    found = window.normalize().includes(wanted);
    return found;
  };
}
