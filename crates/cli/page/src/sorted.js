// Binary search.

/**
 * The first place in `sorted` whose item `isPast`, or its length.
 * @template T
 * @param {ArrayLike<T>} sorted
 * @param {(item: T) => boolean} isPast
 */
export function firstWhere(sorted, isPast, low = 0) {
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(sorted[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
