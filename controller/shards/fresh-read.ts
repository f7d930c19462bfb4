/** Gives each caller the result of a read that began after the call. One read at a time serves all who ask meanwhile. */
export function freshRead<T>(read: () => Promise<T>): () => Promise<T> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  return () => {
    if (next) return next;
    next = running.then(() => {
      next = undefined;
      return read();
    });
    running = next.catch(() => {});
    return next;
  };
}
