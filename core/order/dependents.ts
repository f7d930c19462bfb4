/** Something in AWS that keeps a resource from being deleted. */
export interface Dependent {
  id: string;
  description: string;
  /** The dependent may be held by the resource in turn, so it does not count once it is being deleted too. */
  yields?: boolean;
  /** It has traffic of its own, so it counts for as long as it exists, even while it is being deleted. */
  isWorkload?: boolean;
  /**
   * The subnet or VPC that it lives in. The resource may be deleted on its own, but when that network is deleted with
   * it, the resource must outlast what cannot leave.
   */
  onlyIfGoing?: string;
}

/**
 * The dependents that a deletion waits for, and whether its preparations wait too. They go ahead only to untie
 * resources that are being deleted together, because they would break a user that stays.
 */
export function blockersOf(
  dependents: readonly Dependent[],
  isBeingDeleted: (id: string) => boolean,
): { blockers: Dependent[]; holdsPreparations: boolean } {
  const counts = ({ id, yields, isWorkload, onlyIfGoing }: Dependent): boolean =>
    onlyIfGoing ? isBeingDeleted(onlyIfGoing) : !(yields && !isWorkload && isBeingDeleted(id));
  const blockers = [...new Map(dependents.filter(counts).map((one) => [one.description, one])).values()];
  return { blockers, holdsPreparations: blockers.some(({ id, isWorkload }) => isWorkload || !isBeingDeleted(id)) };
}
