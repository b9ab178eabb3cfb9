/** The most characters that one character can decompose into. */
const MAX_DECOMPOSITION = 4;

/**
 * Searches a stream for `text` in constant memory. Call the returned function with each chunk; it says whether `text`
 * has appeared yet. The match is exact, except that é and e with a combining accent are the same.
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
