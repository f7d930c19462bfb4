import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../controller/engine/settings.ts';
import { readSpec } from '../../core/spec.ts';
import { webAcl as webAclKind } from '../../core/wafv2/web-acl/kind.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';
import { arnOf, geo, rule, webAcl } from '../sandbox/waf.ts';
import { MINUTE, wafAccount } from '../simulation/waf-account.ts';

const BALANCER = 'arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/shop/1';
const POOL = 'arn:aws:cognito-idp:us-east-1:123456789012:userpool/one';
const APP = 'arn:aws:amplify:eu-west-1:123456789012:apps/shop';
const LOG_GROUP = 'arn:aws:logs:us-east-1:123456789012:log-group:aws-waf-logs-shop';
const loggingTo = (arn: string) => ({ loggingConfiguration: { logDestinationConfigs: [arn] } });
const denying = (type: string) => ({ on: ({ input }) => input.ResourceType === type, error: 'denied' });
const ONE_SWEEP = DEFAULT_SETTINGS.sweepIntervalMs + 10_000;

/** Gives the consent that an ACL's deletion asks for before it leaves a resource with no ACL. */
async function consentToDeletion(
  { clock, find, apply }: ReturnType<typeof wafAccount>,
  { kind, apiVersion, metadata, spec }: KubeObject,
) {
  const manifest = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace }, spec };
  const hash = () => /allow-disruption: "(.+?)"/.exec(condition(find(manifest), 'Ready').message)?.[1];
  await clock.run(15 * MINUTE, () => hash() !== undefined);
  apply({ ...manifest, metadata: { ...manifest.metadata, annotations: { 'ackord/allow-disruption': hash() } } });
}

test("a log group's ARN may end in :*", async () => {
  const { wafv2, converge, writesDuring } = wafAccount();
  const [acl] = await converge(webAcl('shop', loggingTo(`${LOG_GROUP}:*`)));
  const { LoggingConfiguration } = await wafv2.getLoggingConfiguration({ ResourceArn: arnOf(acl) });
  expect(LoggingConfiguration.LogDestinationConfigs).toEqual([LOG_GROUP]);
  expect(await writesDuring(() => converge(webAcl('shop', loggingTo(LOG_GROUP))))).toEqual([]);
});

describe('a sweep', () => {
  test.for([false, true])(
    'finds each lost association and logging configuration (listings denied: %s)',
    async (isDenied) => {
      const { aws, clock, wafv2, converge, writesDuring } = wafAccount();
      if (isDenied) aws.fault({ on: 'ListResourcesForWebACL', error: 'denied' });
      const [acl] = await converge(webAcl('shop', { ...loggingTo(LOG_GROUP), resourceARNs: [BALANCER, POOL] }));
      expect(await writesDuring(() => clock.run(2 * ONE_SWEEP))).toEqual([]);
      for (const ResourceArn of [BALANCER, POOL]) {
        await wafv2.disassociateWebACL({ ResourceArn });
        expect(await writesDuring(() => clock.run(ONE_SWEEP))).toEqual(['AssociateWebACL']);
      }
      await wafv2.deleteLoggingConfiguration({ ResourceArn: arnOf(acl) });
      expect(await writesDuring(() => clock.run(ONE_SWEEP))).toEqual(['PutLoggingConfiguration']);
    },
  );

  test('over many protecting ACLs is never throttled, and keeps no edit waiting', async () => {
    const { aws, clock, converge } = wafAccount();
    const protecting = (n: number, more = {}) =>
      webAcl(`acl-${n}`, { ...loggingTo(LOG_GROUP), resourceARNs: [`${BALANCER}${n}`], ...more });
    await converge(...Array.from({ length: 30 }, (_, n) => protecting(n)));
    const start = aws.calls.length;
    await clock.run(5 * MINUTE, () =>
      aws.calls.slice(start).some(({ operation }) => operation === 'ListResourcesForWebACL'),
    );
    const editedAt = clock.now();
    await converge(protecting(29, { rules: [rule('geo', 1, geo('SE'))] }));
    expect(clock.now() - editedAt).toBeLessThan(10_000);
    await clock.run(3 * MINUTE);
    expect(aws.calls.filter(({ outcome }) => outcome === 'throttled')).toEqual([]);
  });
});

test('a denied listing holds back a deletion only for a type that the ACL lists', async () => {
  const account = wafAccount();
  const { aws, converge, delete: remove, gone, unready } = account;
  const [acl] = await converge(webAcl('shop', { resourceARNs: [BALANCER] }));
  aws.fault(denying('APP_RUNNER_SERVICE'));
  const own = aws.fault(denying('APPLICATION_LOAD_BALANCER'));
  remove(acl);
  await unready(acl, 'AccessDenied');
  own.remove();
  await consentToDeletion(account, acl);
  await gone(acl);
});

test('an Amplify app of any region is protected by a CLOUDFRONT ACL, and by no other', async () => {
  const account = wafAccount('eu-west-1');
  const { clock, wafv2, converge, writesDuring, delete: remove, gone } = account;
  const [acl] = await converge(webAcl('edge', { scope: 'CLOUDFRONT', resourceARNs: [APP] }));
  const users = await wafv2.listResourcesForWebACL({ WebACLArn: arnOf(acl), ResourceType: 'AMPLIFY' });
  expect(users.ResourceArns).toEqual([APP]);
  expect(await writesDuring(() => clock.run(15 * MINUTE))).toEqual([]);
  remove(acl);
  await consentToDeletion(account, acl);
  expect(await writesDuring(() => gone(acl))).toEqual(['DisassociateWebACL', 'DeleteWebACL']);

  const problemsOf = (scope: string, arn: string) =>
    readSpec(webAclKind, webAcl('a', { scope, resourceARNs: [arn] }).spec).problems;
  expect(problemsOf('REGIONAL', APP)).toMatchObject([
    { message: expect.stringContaining('needs the CLOUDFRONT scope') },
  ]);
  expect(problemsOf('CLOUDFRONT', BALANCER)).toMatchObject([{ message: 'needs the REGIONAL scope' }]);
});

test('a group that needs a subscription says so', async () => {
  const { aws, apply, unready } = wafAccount();
  aws.settings.unsubscribedVendors = ['Acme'];
  const acl = webAcl('shop', {
    rules: [rule('paid', 1, { managedRuleGroupStatement: { vendorName: 'Acme', name: 'Bots' } })],
  });
  apply(acl);
  expect(await unready(acl, 'AwsRejected')).toContain('Subscribe to the managed rule group');
});

test.for([{ error: 'internal' }, { error: 'throttle' }, { drop: true, delay: 30_000 }])(
  'while CheckCapacity fails (%o), new ACLs have a condition within seconds, and are then made',
  async (fault) => {
    const { aws, clock, apply, find, converge } = wafAccount();
    const { hits } = aws.fault({ on: 'CheckCapacity', ...fault });
    const acls = Array.from({ length: 20 }, (_, n) => webAcl(`acl-${n}`, { rules: [rule('geo', n, geo('SE'))] }));
    apply(...acls);
    await clock.run(12_000);
    expect(acls.filter((acl) => !condition(find(acl), 'Ready'))).toEqual([]);
    await converge(...acls);
    // Three attempts for all of them, and after throttling three more once the short rest is over.
    expect(hits).toHaveLength(fault.error === 'throttle' ? 6 : 3);
  },
);
