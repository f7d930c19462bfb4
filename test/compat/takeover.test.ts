import { test } from '../sandbox/fixture.ts';
import { projectPath } from '../sandbox/paths.ts';
import { migrate } from '../sandbox/takeover.ts';

test("from ACK's own CRDs, through the dry run, to a takeover that writes only tags, and back", async ({
  openSandbox,
}) => {
  await migrate(await openSandbox({ ownCluster: { crds: false } }), projectPath('../shared/ack-crds'));
});
