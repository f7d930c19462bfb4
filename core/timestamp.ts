/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export function timestamp(time: number | Date): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
