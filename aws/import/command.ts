import { setMaxListeners } from 'node:events';
import { isRegion, type DeletionPolicy } from '../../core/directives.ts';
import { likelyMeant } from '../../core/problems.ts';
import { show } from '../../core/values.ts';
import { adapters } from '../adapters.ts';
import { AwsError, toAwsError } from '../errors.ts';
import { Gateway } from '../gateway.ts';
import { callerIdentity } from '../gateways.ts';
import { sdkTransport } from '../sdk-transport.ts';
import { systemClock } from '../clock.ts';
import { importResources, type Import, type Note } from './import.ts';

export interface ImportFlags {
  vpc?: string[];
  tag?: { key: string; value?: string }[];
  id?: string[];
  kind?: string[];
  includeOwned?: boolean;
  includeUserData?: boolean;
  namespace?: string;
  deletionPolicy: DeletionPolicy;
  keptRuleMarkers?: string[];
  awsRegion: string;
}

export async function runImport(flags: ImportFlags): Promise<Import> {
  const { vpc: vpcs, tag: tags, id: ids, kind: kinds, awsRegion, ...options } = flags;
  const notes = misuses(flags);
  if (notes.length > 0) return { manifests: [], notes };
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  try {
    const aws = await connect(awsRegion, stopping.signal);
    return await importResources(aws, adapters, { ...options, vpcs, tags, ids, kinds });
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    const message = `${error.operation} failed with ${error.code}: ${error.message}`;
    const fix =
      error.remedy ?? (error.failure === 'denied' ? 'check the credentials, and grant that action' : undefined);
    return { manifests: [], notes: [{ severity: 'error', message, fix }] };
  } finally {
    // After one failure, the reads that still wait for their turn are of no use.
    stopping.abort();
  }
}

function misuses({ vpc, tag, id, kind, awsRegion }: ImportFlags): Note[] {
  const known = adapters.map((adapter) => adapter.kind.name);
  const faults: [message: string, fix: string][] = [];
  if (!(vpc ?? tag ?? id ?? kind)) faults.push(['nothing is selected', 'add --vpc, --tag, --id or --kind']);
  if (!isRegion(awsRegion)) faults.push([`${show(awsRegion)} is not a region`, 'write it like eu-west-1']);
  for (const name of vpc?.filter((given) => !given.startsWith('vpc-')) ?? []) {
    faults.push([`${show(name)} is not the id of a VPC`, 'write it like vpc-0a1b2c3d']);
  }
  for (const name of kind?.filter((given) => !known.includes(given)) ?? []) {
    const meant = likelyMeant(name, known);
    faults.push([`${show(name)} is not a kind`, meant ? `did you mean ${meant}?` : `use ${known.join(', ')}`]);
  }
  return faults.map(([message, fix]) => ({ severity: 'error', message, fix }));
}

async function connect(region: string, signal: AbortSignal): Promise<Gateway> {
  const transport = sdkTransport({ region }, { timeoutMs: 30_000 });
  const identity = await callerIdentity(transport).catch((error: unknown) => {
    throw toAwsError('GetCallerIdentity', error);
  });
  const options = { clock: systemClock, signal, rateShare: 0.5, retryBaseMs: 1000, readOnly: true };
  return new Gateway({ ...identity, region }, transport, options);
}
