import type { TaggedSpec } from '../../core/kind.ts';
import { locationOf } from '../../core/lifecycle/place.ts';
import { isBlock, type Block } from '../../core/plan/plan.ts';
import { describeProblem, type Problem } from '../../core/problems.ts';
import { intentOf } from './intent.ts';
import { idOf } from './objects.ts';
import type { Pass, PlacedPass } from './pass.ts';
import { resolveSpec } from './references.ts';
import { readingOf } from './spec-reading.ts';

const MOST_ERRORS_SHOWN = 10;

export function invalidBlock(errors: readonly Problem[]): Block {
  const rest = errors.length - MOST_ERRORS_SHOWN;
  const shown = errors.slice(0, MOST_ERRORS_SHOWN).map((error) => describeProblem(error).replace(/(?<![.?])$/, '.'));
  const more = rest > 0 ? [`And ${rest} more.`] : [];
  return { reason: 'InvalidSpec', message: [...shown, ...more, 'Nothing is written until that is fixed.'].join(' ') };
}

/** Validates the object, resolves its references and finds its account and region. It writes nothing. */
export async function prepare(pass: Pass): Promise<PlacedPass | Block> {
  const { spec, problems } = readingOf(pass.kind, pass.object);
  // One that only reads has no use for a whole spec.
  const specErrors = pass.readOnly ? [] : problems.filter((problem) => problem.severity === 'error');
  const errors = [...pass.annotationErrors, ...specErrors];
  if (errors.length > 0) return invalidBlock(errors);
  if (spec) await resolveSpec(pass, spec);
  return place(pass, spec ?? pass.directives.adoptionFields);
}

/** `spec` serves only to choose the region, and may be partial. */
export function place(pass: Pass, spec: TaggedSpec | undefined): PlacedPass | Block {
  const { runtime, kind, object, directives } = pass;
  const placement = runtime.tenancy.place(kind, object, directives, runtime.catalog.historyOf(pass.name.namespace));
  if (isBlock(placement)) return placement;
  const { scope, conditions = [] } = placement;
  const location = locationOf(kind, spec, scope, recordedPlace(pass));
  if (isBlock(location)) return location;
  pass.extraConditions.push(...conditions);
  pass.persisted.usedRole = scope.roleArn ? true : undefined;
  return Object.assign(pass, { aws: runtime.gateways({ ...scope, region: location.region }), location });
}

function recordedPlace(pass: Pass): { account: string; region: string } | undefined {
  const metadata = pass.object.status?.ackResourceMetadata;
  if (metadata && idOf(pass.kind, pass.object)) return { account: metadata.ownerAccountID, region: metadata.region };
  const intent = intentOf(pass);
  return intent?.sentAt === undefined ? undefined : intent;
}
