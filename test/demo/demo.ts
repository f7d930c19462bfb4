import { Argo } from '../sandbox/argo/argo.ts';
import { startArgoCd } from '../sandbox/argo/servers.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { heading, say, styled } from './narrate.ts';
import { setStage } from './stage.ts';
import { converge } from './steps/converge.ts';
import { exceedQuota, fixQuota, previewQuota } from './steps/quota.ts';
import { cutOff } from './steps/reachability.ts';
import { render } from './steps/render.ts';
import { replay } from './steps/replay.ts';
import { restart } from './steps/restart.ts';
import { waf } from './steps/waf.ts';

const steps = [render, converge, restart, cutOff, previewQuota, exceedQuota, fixQuota, waf, replay];

heading('ackord, from Git to converged AWS');
say('Starting etcd, kube-apiserver, Argo CD with the plugin, and moto, an AWS emulator.');
say('No pod runs, so the demo reports each Deployment ready itself.');
say('Your own cluster and AWS account are not touched.');
const sandbox = await startSandbox({ namespace: 'shop' });
const argoCd = await startArgoCd(sandbox.kube.access);
const argo = new Argo(argoCd.access, sandbox);
try {
  const stage = await setStage(sandbox, argo);
  for (const [index, step] of steps.entries()) {
    heading(`${index + 1}. ${step.title}`);
    await step.run(stage);
  }
  heading('Every claim above was checked against Argo CD, the API server and the AWS calls.');
} catch (error) {
  process.exitCode = 1;
  const { stdout = '', stderr = '' } = sandbox.controllers.at(-1)?.output ?? {};
  console.error(`\nThe controller's last lines:\n${(stdout + stderr).split('\n').slice(-15).join('\n')}`);
  console.error(styled('red', `The demo failed. ${(error as Error).message}`));
} finally {
  await argo.close();
  await argoCd.stop();
  await sandbox.close();
}
