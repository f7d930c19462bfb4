import { expect, test } from 'vitest';
import { vpcAdapter } from '../../controller/aws/ec2/vpc.ts';
import { KubeError } from '../../controller/kube/api.ts';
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
