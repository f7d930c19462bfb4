import { cpSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { outputOf } from '../sandbox/installs.ts';
import { findProgram, useTools } from '../sandbox/tools.ts';

export type Buildah = (...args: string[]) => Promise<string>;

const TRUSTED = '/etc/ssl/certs/ca-certificates.crt';

/** Builds, from no registry, an image that can stand for the base: a minimal Debian with Node 24. */
export async function buildStandIn(buildah: Buildah, name: string): Promise<void> {
  // The set names a program that no PATH has, because any other Node would not do.
  useTools({ name: 'node24', packages: ['nodejs=24.16.0'], programs: ['node-24-from-conda-forge'] });
  const container = await buildah('from', 'scratch');
  const root = await buildah('mount', container);
  await outputOf('mmdebstrap', ['--quiet', '--variant=apt', 'bookworm', root]);
  const prefix = dirname(dirname(realpathSync(findProgram('node')!)));
  await outputOf('cp', [
    '-a',
    '--remove-destination',
    join(prefix, 'bin'),
    join(prefix, 'lib'),
    join(root, 'usr/local'),
  ]);
  cpSync(process.env.SSL_CERT_FILE ?? TRUSTED, join(root, TRUSTED), { dereference: true });
  const env = [
    `NODE_EXTRA_CA_CERTS=${TRUSTED}`,
    // This Node would look under the prefix that it was installed in, which user 999 may not enter.
    'OPENSSL_CONF=/dev/null',
    'PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  ];
  await buildah('config', ...env.map((variable) => `--env=${variable}`), container);
  await buildah('commit', '--quiet', '--rm', container, name);
}
