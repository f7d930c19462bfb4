/**
 * - `waiting`: expected to pass by itself, until the progress deadline.
 * - `stalled`: needs a person, but can heal with no change to the spec.
 * - `terminal`: only a change to the object can help.
 */
export type Severity = 'waiting' | 'stalled' | 'terminal' | 'paused';

/** Every reason that an unsynced object can give. They are public: never rename or remove one. */
export const SEVERITY_OF = {
  Paused: 'paused',

  ReferenceNotFound: 'waiting',
  ReferenceNotReady: 'waiting',
  Provisioning: 'waiting',
  AwaitingCreateOutcome: 'waiting',
  AwaitingConsistency: 'waiting',
  AwaitingTakeover: 'waiting',
  Throttled: 'waiting',
  AwsUnavailable: 'waiting',
  ConcurrentChange: 'waiting',
  DependencyNotFound: 'waiting',
  InUse: 'waiting',
  Deleting: 'waiting',
  AwaitingRelease: 'waiting',
  AwaitingCommit: 'waiting',
  InternalError: 'waiting',

  ProgressDeadlineExceeded: 'stalled',
  QuotaExceeded: 'stalled',
  AccessDenied: 'stalled',
  NameConflict: 'stalled',
  NotConverging: 'stalled',
  DisruptionNotAllowed: 'stalled',
  AwsRejected: 'stalled',
  ResourceFailed: 'stalled',
  ResourceNotFound: 'stalled',
  DuplicateResources: 'stalled',
  OwnedByAnother: 'stalled',
  HeldByAnotherCluster: 'stalled',
  AdoptionNotAllowed: 'stalled',
  ReferenceNotAllowed: 'stalled',
  RoleNotAvailable: 'stalled',
  EndpointNotAllowed: 'stalled',
  InvalidNamespace: 'stalled',
  LocationChanged: 'stalled',
  DriftDetected: 'stalled',
  DeletionCapReached: 'stalled',
  MoveRefused: 'stalled',
  AnotherControllerRunning: 'stalled',

  InvalidSpec: 'terminal',
  FixedFieldChanged: 'terminal',
} as const satisfies Record<string, Severity>;

export type Reason = keyof typeof SEVERITY_OF;
