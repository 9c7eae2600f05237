/** For an `import()` that each of many small files needs: even that of a loaded module resolves its path again. */
export function lazy<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => (loading ??= load());
}
