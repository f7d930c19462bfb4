import type { Flags } from '../sandbox/cli.ts';
import { kubeRequest } from '../sandbox/kube-client.ts';
import { holds } from '../sandbox/kube.ts';
import type { Call } from '../sandbox/proxy/faults.ts';
import { startSandbox, type Sandbox } from '../sandbox/sandbox.ts';
import { until } from '../sandbox/wait.ts';
import { groupOf, indexes, nameOf, rulesOf } from './groups.ts';
import { inParallel } from './measure.ts';
import { releasedCli, WITHOUT_NEWER_FLAGS } from './released.ts';

const REGIONS = ['us-east-1', 'us-west-2', 'eu-west-1', 'eu-central-1', 'ap-south-1'];
export type Build = 'current' | 'released';
export const PATIENT = { timeoutMs: 900_000, intervalMs: 1000 };

/** The controller with its own default timings, talking straight to the API server. */
export async function startAsShipped(sandbox: Sandbox, flags: Flags = {}, build: Build = 'current') {
  const defaults = { 'retry-base': undefined, 'sweep-interval': undefined, 'aws-consistency-window': undefined };
  const cli = build === 'released' ? await releasedCli() : undefined;
  const all = { ...defaults, ...WITHOUT_NEWER_FLAGS, ...flags };
  return sandbox.startController(all, { access: sandbox.kube.access, cli });
}

/** As `kubectl apply` without `--server-side` leaves an object, and Argo CD by default. */
function withLastApplied(manifest: any) {
  const annotations = {
    ...manifest.metadata.annotations,
    'kubectl.kubernetes.io/last-applied-configuration': `${JSON.stringify(manifest)}\n`,
  };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

export async function allSynced({ kube }: Sandbox): Promise<void> {
  const isDone = async () => (await kube.list('SecurityGroup')).every((group) => holds(group, 'ACK.ResourceSynced'));
  await until('every group to be synced', isDone, PATIENT);
}

async function storeConverged({ kube, namespace }: Sandbox, manifest: any, finalizers: string[], status: object) {
  const path = `/apis/${manifest.apiVersion}/namespaces/${namespace}/securitygroups`;
  const body = { ...manifest, metadata: { ...manifest.metadata, finalizers } };
  const { metadata, ...stored } = await kubeRequest(kube.access, `${path}?fieldManager=test`, { method: 'POST', body });
  const withStatus = { ...stored, metadata, status };
  await kubeRequest(kube.access, `${path}/${metadata.name}/status`, { method: 'PUT', body: withStatus });
}

export interface FleetOptions {
  count: number;
  regionCount?: number;
  /** The build that gives the objects their status, and that `start` starts. */
  build?: Build;
}

export type Fleet = Awaited<ReturnType<typeof convergedFleet>>;

/**
 * Converged groups and no running controller. Creating them at AWS's rate would take most of the benchmark's time, so
 * they are put into AWS directly, and all but each region's first get a copy of the status that the controller gave that.
 */
export async function convergedFleet({ count, regionCount = 1, build }: FleetOptions) {
  const sandbox = await startSandbox();
  const { kube, proxy, accountId: account, namespace } = sandbox;
  const holder = (await kube.get('Namespace/kube-system')).metadata.uid;
  const regions = [];
  for (const region of REGIONS.slice(0, regionCount)) {
    const aws = proxy.context({ account, region });
    regions.push({ region, aws, vpcID: (await aws.call('CreateVpc', { CidrBlock: '10.0.0.0/16' })).Vpc.VpcId });
  }
  const placeOf = (index: number) => regions[index % regionCount]!;
  const permission = ({ port, cidr }) => ({
    IpProtocol: 'tcp',
    FromPort: port,
    ToPort: port,
    IpRanges: [{ CidrIp: cidr }],
  });
  const manifestOf = (index: number, extra = 0) => {
    const { vpcID, region } = placeOf(index);
    const group = groupOf(index, { vpcRef: undefined, vpcID }, extra);
    const annotations = { 'services.k8s.aws/region': region };
    return withLastApplied({ ...group, metadata: { ...group.metadata, namespace, annotations } });
  };
  const start = (flags?: Flags) => startAsShipped(sandbox, flags, build);

  const ids: string[] = [];
  await inParallel(indexes(count), async (index) => {
    const [{ aws, vpcID: VpcId }, name] = [placeOf(index), nameOf(index)];
    const Tags = [
      { Key: 'ackord/owner', Value: `sandbox/${namespace}/SecurityGroup/${name}` },
      { Key: 'ackord/holder', Value: holder },
    ];
    const TagSpecifications = [{ ResourceType: 'security-group', Tags }];
    const { GroupId } = await aws.call('CreateSecurityGroup', {
      GroupName: name,
      Description: name,
      VpcId,
      TagSpecifications,
    });
    await aws.call('RevokeSecurityGroupEgress', {
      GroupId,
      IpPermissions: [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
    });
    await aws.call('AuthorizeSecurityGroupIngress', { GroupId, IpPermissions: rulesOf(index).map(permission) });
    ids[index] = GroupId;
  });
  await inParallel(indexes(regionCount), (index) => kube.apply(manifestOf(index)));
  const controller = await start();
  await allSynced(sandbox);
  await controller.stop();
  const models = await kube.list('SecurityGroup');
  await inParallel(indexes(count).slice(regionCount), (index) => {
    const { metadata, status } = models[index % regionCount]!;
    const own = JSON.parse(JSON.stringify(status).replaceAll(status.id, ids[index]!));
    return storeConverged(sandbox, manifestOf(index), metadata.finalizers, own);
  });

  return {
    sandbox,
    ids,
    start,
    /** Adds `extra` rules by a merge patch, which is what a client-side apply sends. */
    apply: (index: number, extra: number) => kube.patch(`SecurityGroup/${nameOf(index)}`, manifestOf(index, extra)),
    /** Opens a port by hand, and resolves `removed` once the controller has closed it. */
    meddle: async (index: number) => {
      const [GroupId, since] = [ids[index], proxy.calls.length];
      const IpPermissions = [permission({ port: 22, cidr: '0.0.0.0/0' })];
      await placeOf(index).aws.call('AuthorizeSecurityGroupIngress', { GroupId, IpPermissions });
      const isRevoked = () =>
        proxy.writes(since).some(({ input, outcome }) => input.GroupId === GroupId && outcome === 'ok');
      return { removed: () => until('the rule to be removed', isRevoked, { ...PATIENT, intervalMs: 50 }) };
    },
  };
}

/** Runs a scenario on a fleet, and always takes the fleet down. */
export async function withFleet<T>(options: FleetOptions, scenario: (fleet: Fleet) => Promise<T>) {
  const fleet = await convergedFleet(options);
  return scenario(fleet).finally(() => fleet.sandbox.close());
}

/** Runs a scenario for both builds at once, each on a fleet of its own, so that the machine's load falls on both alike. */
export function besideRelease<T>(count: number, scenario: (fleet: Fleet) => Promise<T>): Promise<[T, T]> {
  return Promise.all([withFleet({ count }, scenario), withFleet({ count, build: 'released' }, scenario)]);
}

/** The first page of a sweep over the groups. */
export const isListing = ({ operation, input }: Call) =>
  operation === 'DescribeSecurityGroups' && !input.Filters && !input.NextToken;

/** Resolves as AWS answers the first page of the next sweep, with the ids on that page. */
export async function nextListing({ proxy }: Sandbox): Promise<string[]> {
  let unsubscribe!: () => void;
  let timer!: NodeJS.Timeout;
  try {
    return await new Promise((resolve, reject) => {
      unsubscribe = proxy.after(
        (call, page) => isListing(call) && resolve(page?.SecurityGroups.map(({ GroupId }) => GroupId) ?? []),
      );
      timer = setTimeout(() => reject(new Error('No sweep began')), PATIENT.timeoutMs);
    });
  } finally {
    unsubscribe();
    clearTimeout(timer);
  }
}
