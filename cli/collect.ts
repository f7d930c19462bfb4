/** The parser of a flag that may be repeated. */
export function collect(item: string, items: string[] = []): string[] {
  return [...items, item];
}
