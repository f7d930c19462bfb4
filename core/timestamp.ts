/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export function timestamp(time: number | Date): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Strict RFC 3339. `Date.parse` alone takes a time with no zone as local, and 30 February as a day in March. */
export function parseTimestamp(text: string): number | undefined {
  const [, local] = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/.exec(text.toUpperCase()) ?? [];
  const [inUtc, time] = [Date.parse(`${local}Z`), Date.parse(text.toUpperCase())];
  return !Number.isNaN(inUtc + time) && timestamp(inUtc) === `${local}Z` ? time : undefined;
}
