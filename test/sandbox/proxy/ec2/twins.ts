import { AwsError } from '../errors.ts';
import type { Context } from '../model.ts';
import { kindOfId, select } from './kinds.ts';

// moto's instances, endpoints and routes need the groups and prefix lists that the proxy owns. Copying each one into
// moto would make moto the bottleneck, so a twin is made on first use, and the two ids are swapped in passing.
const twins = () => ({ inMoto: new Map<string, string>(), own: new Map<string, string>() });

const idPattern = /\b[a-z]+(?:-[a-z]+)*-[0-9a-f]{8,17}\b/g;

export const idsIn = (value: unknown) => [...new Set(JSON.stringify(value).match(idPattern) ?? [])];
export const hasTwin = (context: Context, id: string) => context.state(twins).inMoto.has(id);

export function pairTwins(context: Context, id: string, motoId: string) {
  context.state(twins).inMoto.set(id, motoId);
  context.state(twins).own.set(motoId, id);
}

function swapIds(value: any, ids: Map<string, string>) {
  if (typeof value === 'string') return value.replace(idPattern, (id) => ids.get(id) ?? id);
  if (Array.isArray(value)) return value.map((item) => swapIds(item, ids));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, swapIds(item, ids)]));
}

/** Sends `input` to moto under moto's ids, and gives the reply under the proxy's. */
export async function throughTwins(context: Context, input: any, send: (input: any) => Promise<any>) {
  const { inMoto, own } = context.state(twins);
  for (const id of idsIn(input)) {
    const kind = kindOfId(context, id);
    if (!kind?.twin || inMoto.has(id)) continue;
    const item = (await select(context.at(), kind, { ids: [id] })).get(id);
    if (item) pairTwins(context, id, await kind.twin(item, context));
  }
  try {
    return swapIds(await send(swapIds(input, inMoto)), own);
  } catch (error) {
    if (error instanceof AwsError) error.message = swapIds(error.message, own);
    throw error;
  }
}
