import type { TaggedSpec } from '../../core/kind.ts';
import type { RenderedObject } from '../objects.ts';

const GROUP_KEYS: Record<string, string | undefined> = {
  'networking.k8s.io/Ingress': 'alb.ingress.kubernetes.io/security-groups',
  '/Service': 'service.beta.kubernetes.io/aws-load-balancer-security-groups',
};

/** The annotation in which an Ingress or Service lists its load balancer's groups. Any other object has none. */
export function groupsKeyOf({ group, kind }: RenderedObject): string | undefined {
  return GROUP_KEYS[`${group}/${kind}`];
}

/** What the AWS Load Balancer Controller looks a group up by. */
export function nameTagOf(spec: TaggedSpec | undefined): string | undefined {
  return spec?.tags?.find(({ key }) => key === 'Name')?.value;
}
