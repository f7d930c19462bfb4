import { isDeepStrictEqual } from 'node:util';
import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { shapesOf } from '../wire/shapes.ts';
import { createdKind, select } from './kinds.ts';

const tokens = () => new Map<string, { input: any; output: any }>();

/** The first reply again, with the resource as it is now: a token outlives what it made. */
async function replay(context: Context, output: any) {
  const kind = createdKind(context);
  const member = kind?.create.result;
  if (typeof member !== 'string') return output;
  const made = [output[member] ?? []].flat();
  const current = await select(context.at(), kind, { ids: made.map((item) => item[kind.id]) });
  const items = made.map((item) => current.get(item[kind.id]) ?? item);
  return { ...output, [member]: Array.isArray(output[member]) ? items : items[0] };
}

async function oncePerToken(context: Context, input: any, next: (input: any) => Promise<any>) {
  if (!/^[ -~]{1,64}$/.test(input.ClientToken)) {
    fail('InvalidParameterValue', 'A client token has at most 64 ASCII characters');
  }
  const key = `${context.operation}/${input.ClientToken}`;
  const first = context.state(tokens).get(key);
  if (!first) {
    const output = await next(input);
    context.state(tokens).set(key, { input, output });
    return output;
  }
  if (!isDeepStrictEqual(first.input, input)) {
    fail('IdempotentParameterMismatch', 'The client token was already used with different parameters');
  }
  return replay(context, first.output);
}

/** What EC2 does for every call: required members, dry runs and client tokens. */
export const requestChecks: Module = {
  service: 'ec2',
  around(input, context, next) {
    const { members } = shapesOf('ec2', context.operation).input;
    const missing = members.find(({ name, required }) => required && input[name] === undefined);
    if (missing) fail('MissingParameter', `The request must contain the parameter ${missing.name}`);
    if (input.DryRun) fail('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412);
    return input.ClientToken ? oncePerToken(context, input, next) : next(input);
  },
};
