import { loadBalancersOf } from '../../core/alb/load-balancers.ts';
import { FAMILIES, RULE_QUOTA_CODE } from '../../core/ec2/security-group/quota.ts';
import { tally } from '../../core/ec2/security-group/tally.ts';
import { prefixListFacts, ruleQuotaOf } from '../../aws/ec2/rule-quota.ts';
import { AwsError } from '../../aws/errors.ts';
import type { Gateway } from '../../aws/gateway.ts';
import { hasStatus, type KubeApi, type KubeObject } from '../../kube/api.ts';

const CLASS_RESOURCES = [
  { apiVersion: 'networking.k8s.io/v1', plural: 'ingressclasses' },
  { apiVersion: 'elbv2.k8s.aws/v1beta1', plural: 'ingressclassparams' },
];

const RAISE = `raise the quota (Service Quotas, vpc ${RULE_QUOTA_CODE})`;

/** Without them the sums rest on the Ingresses' annotations alone. */
async function readableClasses(kube: KubeApi): Promise<KubeObject[]> {
  const found: KubeObject[] = [];
  for (const resource of CLASS_RESOURCES) {
    await kube
      .list(resource, {}, (item) => found.push(item))
      .catch((error: unknown) => {
        if (!hasStatus(error, 403, 404)) throw error;
      });
  }
  return found;
}

/** Why an Ingress's load balancer does not fit the quota on rules per group, and what to do. */
export async function explainRuleQuota(
  { kube, aws }: { kube: KubeApi; aws: Gateway },
  { metadata }: KubeObject,
  ingresses: Iterable<KubeObject>,
): Promise<string> {
  const objects = [...ingresses, ...(await readableClasses(kube))].map((object) => ({ ...object }));
  const balancer = loadBalancersOf(objects).find(({ members }) =>
    members.some(({ namespace, name }) => namespace === metadata.namespace && name === metadata.name),
  );
  const elsewhere = `Look at the groups of its targets, which get rules too, or ${RAISE}.`;
  if (!balancer?.entries) return `A security group is full, and this Ingress has no managed one. ${elsewhere}`;

  const { name, entries } = balancer;
  const lists = entries.filter(({ peerType }) => peerType === 'prefixList').map(({ peer }) => peer);
  // The failure must be recorded even when AWS cannot say what the lists cost.
  const prefixLists = await prefixListFacts(aws, lists).catch((error: unknown) => {
    if (!(error instanceof AwsError)) throw error;
    return {};
  });
  const { value, assumed } = await ruleQuotaOf(aws);
  const { family, total, arithmetic, unknown } = FAMILIES.map((one) => ({
    family: one,
    ...tally(entries, one, { prefixLists }),
  })).reduce((fullest, other) => (other.total > fullest.total ? other : fullest));

  const need = `${unknown.length > 0 ? 'at least ' : ''}${total} inbound ${family} rules (${arithmetic})`;
  const quota = `${value}${assumed ? ' (assumed, as it could not be looked up)' : ''}`;
  const sums = `The security group of load balancer ${name} needs ${need}, and the quota is ${quota}.`;
  if (total <= value && unknown.length === 0) return `${sums} That fits, so another group may be full. ${elsewhere}`;
  const weight = lists.length > 0 ? ' A prefix list counts by its weight or maximum size, whatever it holds.' : '';
  return `${sums}${weight} Each port repeats every source: listen on fewer ports, allow fewer sources, or ${RAISE}.`;
}
