import { projectPath } from '../../sandbox/paths.ts';
import { operations } from '../../sandbox/observe.ts';
import { arnOf, inAws } from '../../sandbox/waf.ts';
import { until } from '../../sandbox/wait.ts';
import { claim, say } from '../narrate.ts';
import type { Step } from '../stage.ts';

export const waf: Step = {
  title: 'Add a web ACL with nested statements and a referenced IP set',
  async run(stage) {
    const { sandbox } = stage;
    const { kube, proxy, wafv2 } = sandbox;
    const since = proxy.calls.length;
    const wafWrites = () => operations(proxy.writes(since).filter(({ service }) => service === 'wafv2')).join(', ');
    const CREATES = 'CreateIPSet, CreateWebACL';

    say('examples/waf blocks /admin AND NOT (from the IPSet office), in plain YAML with no ARN.');
    const files = { waf: { copyOf: projectPath('examples/waf') } };
    const app = await stage.argo.application(files, { name: 'firewall', path: 'waf', automated: true });
    const operation = await stage.follow(app);
    const status = await stage.health(app);
    const isHealthy = operation.phase === 'Succeeded' && status === 'Healthy';
    claim(`It is Healthy, after ${CREATES}.`, isHealthy && wafWrites() === CREATES, {
      operation,
      status,
      writes: wafWrites(),
    });

    const { Rules } = await inAws(wafv2, await kube.get('WebACL/storefront'));
    const [, outside] = Rules[0].Statement.AndStatement.Statements;
    const office = arnOf(await kube.get('IPSet/office'));
    claim(
      "In AWS, the nested statement has the IP set's ARN.",
      outside.NotStatement.Statement.IPSetReferenceStatement.ARN === office,
      outside,
    );

    function twoSweeps() {
      const start = proxy.calls.length;
      const beginsSweep = ({ operation, input }) =>
        operation === 'ListWebACLs' && input.Scope === 'REGIONAL' && !input.NextMarker;
      // A sweep is known to be over only when the next has begun.
      return until('two sweeps', () => proxy.calls.slice(start).filter(beginsSweep).length > 2);
    }
    say('Watching two sweeps, a restart, and two more...');
    await twoSweeps();
    await sandbox.controllers.at(-1)!.kill();
    await stage.startController();
    await twoSweeps();
    claim('No update followed.', wafWrites() === CREATES, wafWrites());
    const health = await stage.health(app);
    claim('The ACL is still Healthy.', health === 'Healthy', health);
  },
};
