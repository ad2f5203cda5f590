/**
 * Callers share runs of the work. One that comes during a run waits for the next, so nobody gets an answer from before
 * they asked.
 */
export function shared<T>(work: () => Promise<T>): () => Promise<T> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;

  const start = (): Promise<T> => {
    next = undefined;
    return work();
  };

  return () => {
    if (!next) current = next = current.then(start, start);
    return next;
  };
}
