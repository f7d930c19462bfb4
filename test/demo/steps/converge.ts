import { isDeepStrictEqual } from 'node:util';
import { shippedExample } from '../../sandbox/argo/settings.ts';
import { rulesOf } from '../../sandbox/observe.ts';
import { claim } from '../narrate.ts';
import type { Step } from '../stage.ts';

export const converge: Step = {
  title: 'Start the controller, and let Argo CD sync',
  async run(stage) {
    const { kube, ec2, proxy } = stage.sandbox;
    await stage.startController();
    await stage.app.patch({ spec: { syncPolicy: shippedExample('application').spec.syncPolicy } });
    const operation = await stage.follow();
    const health = await stage.health();
    claim(
      `The application is Synced and Healthy, after ${proxy.writes().length} AWS writes.`,
      operation.phase === 'Succeeded' && health === 'Healthy',
      { operation, health },
    );

    const idOf = async (name: string) => (await kube.get(`SecurityGroup/${name}`)).status.id;
    const [web, app, db] = await Promise.all(['web', 'app', 'db'].map(idOf));
    const rules = await rulesOf(ec2, app);
    claim(
      'In AWS, the app tier admits only web on 8080 and reaches only db on 5432.',
      isDeepStrictEqual(rules, [`in tcp 8080 ${web}`, `out tcp 5432 ${db}`]),
      rules,
    );
  },
};
