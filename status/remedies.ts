import { ANNOTATION } from '../core/directives.ts';
import type { Reason } from '../core/reasons.ts';

const CHECK_CONTROLLER = "Check that the controller runs, and watches the object's namespace, kind and labels.";
const WINDOW = 'Wait for --aws-consistency-window to pass.';

/** For what a controller cannot say itself. They are public: never rename or remove one. */
const OWN_REMEDIES = {
  NotObserved: CHECK_CONTROLLER,
  ControllerSilent: CHECK_CONTROLLER,
  HeldByFinalizer: 'See the controller that each finalizer belongs to.',
  Missing: 'Create it, or correct the references to it. If Git has it, see why Argo CD has not applied it.',
  Unreadable: 'Ask again with an account that may get it.',
  OtherController: 'See the ACK controller of its service.',
};

export type OwnReason = keyof typeof OWN_REMEDIES;

export const CYCLE_REMEDY = 'If it lasts, split the commit so that one of these changes goes first.';

const REMEDIES: Record<Reason | OwnReason, string> = {
  ...OWN_REMEDIES,
  Paused: `Remove ${ANNOTATION.paused}, as the action Resume does, or set the controller's mode to enforce.`,

  ReferenceNotFound: 'Create what is missing, or correct the reference.',
  ReferenceNotReady: 'See the status of the object that it waits for.',
  Provisioning: `Wait for AWS, or for a peer to accept. Give a slow resource a longer ${ANNOTATION.progressDeadline}.`,
  AwaitingCreateOutcome: WINDOW,
  AwaitingConsistency: WINDOW,
  AwaitingTakeover: 'Fix or add the object that takes over, or consent to the gap.',
  Throttled: "If it lasts, find the account's other caller, or lower --aws-rate-share.",
  AwsUnavailable: "If it lasts, check the controller's route to AWS, and AWS's status.",
  ConcurrentChange: 'If it lasts, stop the other writer.',
  DependencyNotFound: 'Correct or add what AWS does not know, and check the region and account.',
  InUse: 'Remove what still uses it.',
  Deleting: "If it lasts, look at the resource's state in AWS.",
  AwaitingRelease: `Grant the controller the ConfigMap ackord-releases, or set ${ANNOTATION.deletionPolicy}: retain.`,
  AwaitingCommit: 'Sync the whole Application, and see why Argo CD could not apply the rest.',
  InternalError: "Read the controller's log, and check its RBAC.",

  ProgressDeadlineExceeded: `Act on what it waited for, or raise ${ANNOTATION.progressDeadline}.`,
  QuotaExceeded: 'Raise the quota, or use less of it.',
  AccessDenied: "Attach ackord's IAM policies, and check permission boundaries and service control policies.",
  NameConflict: 'Choose another name or range, or adopt the resource that has it.',
  NotConverging: `Write AWS's value in the spec, or stop what changes it back. Then set ${ANNOTATION.reconcileAt} anew.`,
  DisruptionNotAllowed: `Set ${ANNOTATION.allowDisruption} to the hash above, or make room for a change with no gap.`,
  AwsRejected: "Correct the spec or the account, by AWS's words.",
  ResourceFailed: 'Fix the cause, then delete the object and apply it again.',
  ResourceNotFound: `Check ${ANNOTATION.adoptionFields} and the region, or delete the object and apply it again.`,
  DuplicateResources: 'Remove the tag ackord/owner from all of the resources but one.',
  OwnedByAnother: `Remove one of the two claims. For a renamed object, set ${ANNOTATION.movedFrom}.`,
  HeldByAnotherCluster: 'Leave it to that cluster, or hand it over with --take-over-from.',
  AdoptionNotAllowed: 'Add the namespace to --adoption-namespaces.',
  ReferenceNotAllowed: 'Grant what is forbidden, or give the id itself.',
  RoleNotAvailable: 'Correct the role map or the IAMRoleSelectors.',
  EndpointNotAllowed: "Remove the namespace's endpoint annotation, or add the URL to --allowed-endpoint-urls.",
  InvalidNamespace: "Correct the namespace's default region.",
  LocationChanged: 'Restore the account or region, or add a new object for the new place.',
  DriftDetected: "Put the change in Git, undo it in AWS, or set the controller's mode to enforce.",
  DeletionCapReached: `Wait for a later sweep. If the deletion is a mistake, set ${ANNOTATION.deletionPolicy}: retain now.`,
  MoveRefused: `Correct or remove ${ANNOTATION.movedFrom}.`,
  AnotherControllerRunning: "Scale ACK's controller for this service to zero.",

  InvalidSpec: 'Correct the manifest. ackord render finds most such faults before a merge.',
  FixedFieldChanged: 'Revert the field, or add a new object and then remove this one.',
};

/** A newer controller may give a reason that this build does not know. */
export function remedyFor(reason: string): string {
  return Object.hasOwn(REMEDIES, reason) ? REMEDIES[reason as Reason] : "See this reason in the controller's manual.";
}
