import { instance } from '../../core/ec2/compute/instance/kind.ts';
import { launchTemplate } from '../../core/ec2/compute/launch-template.ts';
import type { TaggedSpec } from '../../core/kind.ts';
import { valueAt, withValueAt } from '../../core/values.ts';
import { readUserData } from '../ec2/compute/adapters.ts';
import type { Gateway } from '../gateway.ts';
import type { Found } from './select.ts';

const IN_TEMPLATE = 'data.userData';

export interface Printable {
  spec: TaggedSpec;
  /** What the spec leaves out although AWS has it, and the controller must therefore leave alone. */
  ignoredField?: string;
  caution?: string;
}

/** User data often holds secrets, so a manifest has it only when that is asked for. */
export async function settleUserData(
  aws: Gateway,
  { kind, live }: Found,
  spec: TaggedSpec,
  isAskedFor: boolean,
): Promise<Printable> {
  const printed = 'its user data is printed: check it for secrets';
  if (kind.name === instance.name && isAskedFor) {
    const userData = await readUserData(aws, live.id);
    return userData ? { spec: withValueAt(spec, 'userData', userData), caution: printed } : { spec };
  }
  if (kind.name !== launchTemplate.name || !valueAt(spec, IN_TEMPLATE)) return { spec };
  if (isAskedFor) return { spec, caution: printed };
  return {
    spec: withValueAt(spec, IN_TEMPLATE, undefined),
    // A template's data is the whole truth, so without this the next version would have no user data.
    ignoredField: `spec.${IN_TEMPLATE}`,
    caution: 'its user data is left out, and stays as AWS has it. To keep it in Git, add --include-user-data',
  };
}
