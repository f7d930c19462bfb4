import type { LoggingConfiguration } from '@aws-sdk/client-wafv2';
import { withoutWildcard } from '../../log-groups.ts';
import type { Change, PlanItem, Step } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import { compact, show, type Fields } from '../../values.ts';
import { modelOf } from '../model/model.ts';
import { keepingNewerFields } from '../newer-fields.ts';
import { wafStep } from '../resource.ts';
import type { LiveWebAcl } from './types.ts';
import { unreadable } from './unreadable.ts';

const FIELD = 'loggingConfiguration';
const LANE = 'logging';
const REDACTABLE = ['uriPath', 'queryString', 'singleHeader', 'method'];

export const loggingModel = modelOf((structures) => structures('LoggingConfiguration'));

export function checkLogging(logging: Fields, report: Reporter): void {
  const { logDestinationConfigs = [], redactedFields = [], logScope = 'CUSTOMER' } = logging;
  for (const [index, arn] of (logDestinationConfigs as string[]).entries()) {
    if (/^arn:.*[:/]aws-waf-logs-/.test(arn)) continue;
    const message = `${show(arn)} must be the ARN of a log group, bucket or stream whose name starts with aws-waf-logs-`;
    report.error(['spec', FIELD, 'logDestinationConfigs', index], message);
  }
  for (const [index, field] of (redactedFields as Fields[]).entries()) {
    for (const name of Object.keys(field).filter((key) => !REDACTABLE.includes(key))) {
      report.error(
        ['spec', FIELD, 'redactedFields', index, name],
        'cannot be redacted',
        `use ${REDACTABLE.join(', ')}`,
      );
    }
  }
  if (logScope !== 'CUSTOMER') {
    report.error(['spec', FIELD, 'logScope'], `${show(logScope)} logging belongs to another AWS service`, 'remove it');
  }
}

/** Without what AWS sets, which ACK copies into the spec, and with one spelling of a log group's ARN. */
export function ownSettings(logging: Fields): Fields {
  const logDestinationConfigs = (logging.logDestinationConfigs as (string | undefined)[] | undefined)?.map(
    (arn) => arn && withoutWildcard(arn),
  );
  return compact({ ...logging, logDestinationConfigs, resourceARN: undefined, managedByFirewallManager: undefined });
}

export function observeLogging(logging: LoggingConfiguration | undefined): Fields | undefined {
  return logging && !logging.ManagedByFirewallManager ? ownSettings(loggingModel.fromAws(logging)) : undefined;
}

export function updateLogging(wanted: Fields | undefined, live: LiveWebAcl): PlanItem[] {
  const denial = live.raw?.denied?.logging;
  if (denial) return [unreadable(FIELD, denial, LANE)];
  const managed = live.raw?.logging?.ManagedByFirewallManager && ownSettings(loggingModel.fromAws(live.raw.logging));
  const changes = loggingModel.differences(wanted, (wanted && managed) || live.spec.loggingConfiguration, [FIELD]);
  if (changes.length === 0) return [];
  if (managed) {
    const message = `Firewall Manager controls the logging of this web ACL. Remove spec.${FIELD}, or change the policy.`;
    return [{ reason: 'OwnedByAnother', message, lane: LANE }];
  }
  return [{ ...loggingStep(wanted, live, changes), lane: LANE }];
}

function loggingStep(wanted: Fields | undefined, { arn: ResourceArn, raw }: LiveWebAcl, changes: Change[]): Step {
  if (!wanted) return wafStep('DeleteLoggingConfiguration', { ResourceArn }, 'turn logging off', changes);
  const input = { LoggingConfiguration: { ...loggingModel.toAws(wanted), ResourceArn } };
  const step = wafStep('PutLoggingConfiguration', input, `log to ${String(wanted.logDestinationConfigs)}`, changes);
  return keepingNewerFields(step, { LoggingConfiguration: raw?.logging });
}
