import { isDeepStrictEqual } from 'node:util';
import { rulesOf } from '../../sandbox/observe.ts';
import { claim } from '../narrate.ts';
import type { Step } from '../stage.ts';

export const converge: Step = {
  title: 'Start the controller and sync, wave by wave',
  async run(stage) {
    const { kube, ec2, proxy } = stage.sandbox;
    await stage.startController();
    const { phase, message } = await stage.sync();
    const health = await stage.app.health();
    claim(
      `The application is Healthy, after ${proxy.writes().length} AWS writes.`,
      phase === 'Succeeded' && health.status === 'Healthy',
      { message, health },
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
