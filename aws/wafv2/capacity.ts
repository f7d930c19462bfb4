import type { CheckCapacityResponse } from '@aws-sdk/client-wafv2';
import type { Live } from '../../core/kind.ts';
import type { Facts } from '../../core/plan/context.ts';
import { digest } from '../../core/values.ts';
import { rulesToAws, sameRules, type RulesSpec } from '../../core/wafv2/rules.ts';
import { AwsError } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { inTurn, readWaf } from './calls.ts';

/** In retry bases: how long an answer is used, and how long the call is left alone once it is denied or down. */
const ANSWER_LIFETIME = 600;
const REST = 300;
const REST_WHEN_THROTTLED = 30;

interface Answers {
  byRules: Map<string, { capacity: number | undefined; until: number }>;
  restUntil: number;
}

/** Undefined when AWS does not say. That never holds a write back, since AWS checks again and says what is wrong. */
export async function capacityOf(aws: Gateway, spec: RulesSpec): Promise<number | undefined> {
  if (!spec.rules) return 0;
  const { clock } = aws.options;
  const answers = aws.state(capacityOf, (): Answers => ({ byRules: new Map(), restUntil: 0 }));
  for (const [key, { until }] of answers.byRules) if (until < clock.now()) answers.byRules.delete(key);
  const key = digest([spec.scope, spec.rules]);
  const needsCall = (): boolean => !answers.byRules.has(key) && clock.now() >= answers.restUntil;
  // One at a time, so that the first failure spares all who wait from finding it out again.
  if (needsCall()) await inTurn(aws, capacityOf, async () => (needsCall() ? ask(aws, spec, key, answers) : undefined));
  return answers.byRules.get(key)?.capacity;
}

async function ask(aws: Gateway, spec: RulesSpec, key: string, answers: Answers): Promise<void> {
  const { clock, retryBaseMs } = aws.options;
  const Rules = rulesToAws(spec);
  const hasStandIn = JSON.stringify(Rules).includes('"ARN":"<');
  if (hasStandIn) return;
  try {
    const { Capacity } = await readWaf<CheckCapacityResponse>(aws, 'CheckCapacity', { Scope: spec.scope, Rules });
    answers.byRules.set(key, { capacity: Capacity, until: clock.now() + ANSWER_LIFETIME * retryBaseMs });
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    const until = clock.now() + REST * retryBaseMs;
    if (error.failure === 'denied' || error.failure === 'unavailable') answers.restUntil = until;
    else if (error.failure === 'throttled') answers.restUntil = clock.now() + REST_WHEN_THROTTLED * retryBaseMs;
    else answers.byRules.set(key, { capacity: undefined, until });
  }
}

export async function capacityFacts(aws: Gateway, spec: RulesSpec, live: Live<RulesSpec> | undefined): Promise<Facts> {
  return live && sameRules(spec, live.spec) ? {} : { capacity: await capacityOf(aws, spec) };
}
