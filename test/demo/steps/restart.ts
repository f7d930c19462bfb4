import { operations, writesOverSweeps } from '../../sandbox/observe.ts';
import { until } from '../../sandbox/wait.ts';
import { claim, say } from '../narrate.ts';
import type { Step } from '../stage.ts';

const READS = ['DescribeVpcs', 'DescribeSubnets', 'DescribeSecurityGroups', 'DescribeManagedPrefixLists'];

export const restart: Step = {
  title: 'Kill the controller and start it again',
  async run(stage) {
    const { sandbox } = stage;
    await sandbox.controllers.at(-1)!.kill();
    const since = sandbox.proxy.calls.length;
    await stage.startController();
    say('Watching its AWS calls through a few sweeps...');
    const calls = () => operations(sandbox.proxy.calls.slice(since));
    await until('a read of every kind', () => READS.every((read) => calls().includes(read)));
    await writesOverSweeps(sandbox, 2);

    say(`It read every kind again, in ${calls().length} calls.`);
    const writes = operations(sandbox.proxy.writes(since));
    claim('It sent 0 AWS writes.', writes.length === 0, writes);
    const health = await stage.health();
    claim('The application is still Healthy.', health === 'Healthy', health);
  },
};
