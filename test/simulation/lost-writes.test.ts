import { expect, test } from 'vitest';
import { vpcAdapter } from '../../aws/ec2/vpc.ts';
import { KubeError } from '../../kube/api.ts';
import { vpc } from '../sandbox/manifests.ts';
import { MINUTE, wafAccount } from './waf-account.ts';

/** Its watches lag, and a status write can be stored without an answer. */
function lossyCluster() {
  let losesReply = false;
  const account = wafAccount('us-east-1', [vpcAdapter], {
    watchLag: () => 1000,
    async around({ verb }, perform) {
      const reply = perform();
      if (verb !== 'status' || !losesReply) return reply;
      losesReply = false;
      throw new KubeError(0, 'no answer');
    },
  });
  return { ...account, loseNextReply: () => void (losesReply = true) };
}

test('a tag is known as ours though the status write that had dropped it lost its reply', async () => {
  const { aws, clock, apply, converge, find, loseNextReply } = lossyCluster();
  const [tagged, untagged] = [vpc({ tags: [{ key: 'team', value: 'blue' }] }), vpc()];
  await converge(tagged);
  await clock.run(MINUTE);
  const onWrite = (operation: string, action: () => void) => {
    const stop = aws.after((call) => call.operation === operation && (stop(), action()));
  };
  // Each edit overtakes the pass before it, so the next pass starts from a copy that lacks the lost write.
  onWrite('DeleteTags', () => {
    loseNextReply();
    apply(tagged);
  });
  onWrite('CreateTags', () => apply(untagged));
  apply(untagged);
  await clock.run(5 * MINUTE);

  expect(find(untagged).metadata.generation).toBe(4);
  expect(aws.writes().map(({ operation }) => operation)).toEqual([
    'CreateVpc',
    'DeleteTags',
    'CreateTags',
    'DeleteTags',
  ]);
});

test('a condition whose write lost its reply still gets its one Event', async () => {
  const { clock, kube, apply, converge, loseNextReply } = lossyCluster();
  await converge(vpc());
  await clock.run(MINUTE);
  const earlier = kube.events.length;
  loseNextReply();
  apply(vpc({ cidrBlocks: ['nonsense'] }));
  await clock.run(5 * MINUTE);
  expect(kube.events.slice(earlier).map(({ reason }) => reason)).toEqual(['InvalidSpec']);
});

test('a controller that was cut off does not overwrite the create that another began meanwhile', async () => {
  let [patches, isCutOff] = [0, false];
  const { aws, clock, apply, startAnother } = wafAccount('us-east-1', [vpcAdapter], {
    watchLag: () => 3000,
    async around({ verb, write }, perform) {
      // The first patch adds the finalizer, and the second would record the intent.
      isCutOff ||= verb === 'patch' && ++patches === 2;
      if (isCutOff && write) throw new KubeError(0, 'no answer');
      return perform();
    },
  });
  aws.fault({ on: 'CreateVpc', delay: 1500 });
  apply(vpc());
  await clock.run(MINUTE, () => isCutOff);
  await clock.run(10);
  isCutOff = false;
  startAnother();
  await clock.run(5 * MINUTE);
  expect(aws.writes().map(({ operation }) => operation)).toEqual(['CreateVpc']);
});

test.for([
  { mishap: 'the reply is lost', loseReply: true, restarts: false },
  { mishap: 'the controller restarts', loseReply: false, restarts: true },
])('a revert is not judged by a read from before the edit, when $mishap', async ({ loseReply, restarts }) => {
  const { aws, clock, apply, converge, restart } = wafAccount('us-east-1', [vpcAdapter]);
  const team = (value) => vpc({ tags: [{ key: 'team', value }] });
  await converge(team('blue'));
  await clock.run(MINUTE / 2);
  aws.fault({ on: 'CreateTags', nth: 1, loseReply, stale: { ms: 3000 } });
  apply(team('red'));
  await clock.run(750);
  if (restarts) restart();
  await converge(team('blue'));
  const { Vpcs } = await aws.sendDirect('ec2', 'DescribeVpcs');
  expect(Vpcs[0].Tags).toContainEqual({ Key: 'team', Value: 'blue' });
  expect(aws.writes().map(({ operation }) => operation)).toEqual(['CreateVpc', 'CreateTags', 'CreateTags']);
});
