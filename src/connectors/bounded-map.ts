const MAX_ENTRIES = 256;

/** A cache that forgets everything when it is full. A linked service with parameters can point at any number of places. */
export class BoundedMap<T> extends Map<string, T> {
  override set(key: string, value: T): this {
    if (this.size >= MAX_ENTRIES) this.clear();
    return super.set(key, value);
  }
}
