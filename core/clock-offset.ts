/** How far another clock is ahead at the least, given that it was read between two times of ours. A slow answer is no offset. */
export function leastOffset(theirs: number, sentAt: number, answeredAt: number): number {
  return theirs - Math.min(Math.max(theirs, sentAt), answeredAt);
}
